-- Both systems' invoices. A number or a code means something only together with its system.
SELECT 'erp' AS system, number, code, issued_on, goods, freight, duty FROM erp.invoices
UNION ALL
SELECT 'depot', number, code, issued_on, goods, freight, duty FROM depot.invoices
