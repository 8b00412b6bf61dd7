-- Pairs of mapping rows that claim one code on the same days. It should be empty.
SELECT a.system, a.code, a.supplier_key, b.supplier_key AS other_key,
    b.valid_from AS overlap_from, least(a.valid_to, b.valid_to) AS overlap_to
FROM curated.mapping a
JOIN curated.mapping b ON b.system = a.system AND b.code = a.code
WHERE (a.valid_from, a.supplier_key) < (b.valid_from, b.supplier_key)
    AND (a.valid_to IS NULL OR b.valid_from < a.valid_to)
