-- The plain SQL peer, for psql in the folder of rows.csv: COPY, then an upsert that skips unchanged rows.
SET temp_buffers = '512MB';
BEGIN;
CREATE TEMP TABLE stage (LIKE products) ON COMMIT DROP;
\copy stage FROM rows.csv CSV HEADER
ANALYZE stage (sku);
INSERT INTO products AS p SELECT * FROM stage s
WHERE NOT EXISTS (SELECT FROM products o WHERE o.sku = s.sku AND o.* IS NOT DISTINCT FROM s.*)
ORDER BY sku
ON CONFLICT (sku) DO UPDATE
SET (title, price, in_stock, rating, updated, category, description) = (excluded.title, excluded.price,
    excluded.in_stock, excluded.rating, excluded.updated, excluded.category, excluded.description)
WHERE p IS DISTINCT FROM excluded;
COMMIT;
