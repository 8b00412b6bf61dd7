-- Both systems' lists of suppliers.
SELECT 'erp' AS system, code, name, tax_id FROM erp.suppliers
UNION ALL
SELECT 'depot', code, name, tax_id FROM depot.suppliers
