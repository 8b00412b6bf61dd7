-- The queue: codes with invoices that no mapping row covers. A code that its system does not list has no name.
SELECT f.system, f.code, c.name, count(*) AS invoices, sum(f.goods) AS goods, min(f.issued_on) AS first_issued_on
FROM derived.facts f
LEFT JOIN derived.codes c ON c.system = f.system AND c.code = f.code
WHERE f.supplier_key IS NULL
GROUP BY f.system, f.code, c.name
