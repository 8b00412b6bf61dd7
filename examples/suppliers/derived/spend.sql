-- Each invoice's spend, by the rule of its date. A version holds until the next begins, so versions cannot overlap.
SELECT DISTINCT ON (f.system, f.number)
    f.system, f.number, f.supplier_key, f.issued_on, r.version,
    -- An invoice from before the first version stays, with a NULL version and spend.
    f.goods + f.freight * r.counts_freight::int + f.duty * r.counts_duty::int AS spend
FROM derived.facts f
LEFT JOIN curated.spend_rules r ON r.valid_from <= f.issued_on
ORDER BY f.system, f.number, r.valid_from DESC, r.version DESC
