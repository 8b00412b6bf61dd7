-- Each invoice once, with the supplier that its code stood for on its date, or NULL.
-- Where two mapping rows overlap, the join alone would double the invoice: the one that starts later wins.
SELECT DISTINCT ON (i.system, i.number)
    i.system, i.number, i.code, m.supplier_key, i.issued_on, i.goods, i.freight, i.duty
FROM derived.invoices i
LEFT JOIN curated.mapping m
    ON m.system = i.system AND m.code = i.code
    AND m.valid_from <= i.issued_on AND (m.valid_to IS NULL OR i.issued_on < m.valid_to)
ORDER BY i.system, i.number, m.valid_from DESC, m.supplier_key
