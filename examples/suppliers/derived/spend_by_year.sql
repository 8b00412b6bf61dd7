-- The report. Unmatched invoices count under a NULL key, so a year's total does not depend on the mapping.
SELECT extract(year FROM issued_on)::int AS year, supplier_key, version, count(*) AS invoices, sum(spend) AS spend
FROM derived.spend
GROUP BY 1, 2, 3
