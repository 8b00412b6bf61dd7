-- Unmatched codes that look like a supplier who has a key already. Nothing is merged until a person adds a mapping row.
WITH clues AS (
    SELECT system, code, name, 'tax id' AS clue, regexp_replace(upper(tax_id), '\W', '', 'g') AS value
    FROM derived.codes
    UNION ALL
    SELECT system, code, name, 'name', regexp_replace(lower(name), '\m(ltd|inc|gmbh)\M|\W', '', 'g')
    FROM derived.codes
)
SELECT DISTINCT u.system, u.code, u.name, m.supplier_key, known.name AS looks_like, own.clue AS same
FROM derived.unmatched_codes u
JOIN clues own ON own.system = u.system AND own.code = u.code
JOIN clues known ON known.clue = own.clue AND known.value = own.value
-- A list names today's holder of a code, so only the open mapping row is about that name.
JOIN curated.mapping m ON m.system = known.system AND m.code = known.code AND m.valid_to IS NULL
WHERE own.value <> ''
