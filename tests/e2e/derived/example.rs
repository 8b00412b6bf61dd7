//! Four tables over a few orders, and the rows that each change makes a refresh write.

use crate::support::Project;

const TABLES: &str = "
CREATE TABLE orders (id int PRIMARY KEY, product text, amount int, status text);
INSERT INTO orders VALUES
    (1, 'phone', 5000, 'done'), (2, 'phone', 3000, 'done'), (3, 'headset', 800, 'done'), (4, 'tablet', 2000, 'unpaid');
CREATE TABLE products (product text PRIMARY KEY, category text);
INSERT INTO products VALUES ('phone', 'mobile'), ('headset', 'audio'), ('tablet', 'mobile');
CREATE TABLE status_log (order_id int, status text, at date);
INSERT INTO status_log VALUES
    (1, 'unpaid', '2025-01-01'), (1, 'done', '2025-01-02'), (2, 'done', '2025-01-02'), (3, 'done', '2025-01-03')";

const DEFINITIONS: &str = "
-- done
SELECT id, product, amount FROM orders WHERE status = 'done';
-- totals
SELECT product, count(*) AS orders, sum(amount) AS amount FROM derived.done GROUP BY product;
-- wide
SELECT d.*, p.category FROM derived.done d JOIN products p ON p.product = d.product;
-- latest
SELECT order_id, status, at
FROM (SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY at DESC) AS place FROM status_log) ranked
WHERE place = 1;
";

#[test]
fn each_change_writes_only_the_rows_that_it_affects() {
    let project = Project::with_tables(TABLES);
    project.define_all(DEFINITIONS);
    project.refresh();
    let written = |name| project.last_refresh(name, "mode, reason, rows_deleted, rows_inserted");
    assert_eq!(project.last_refresh("done", "mode, rows_deleted, rows_inserted"), "full|0|3");

    project.follows("INSERT INTO orders VALUES (5, 'headset', 1200, 'done'), (6, 'tablet', 999, 'unpaid')");
    assert_eq!(written("done"), "incremental|NULL|0|1");

    project.follows("UPDATE orders SET status = 'refunded' WHERE id = 2");
    assert_eq!(written("totals"), "incremental|NULL|1|1");
    assert_eq!(project.rows("SELECT * FROM derived.totals ORDER BY 1"), ["headset|2|2000", "phone|1|5000"]);

    project.follows("UPDATE products SET category = 'accessory' WHERE product = 'headset'");
    assert_eq!(written("wide"), "incremental|NULL|2|2");

    project.follows("INSERT INTO status_log VALUES (2, 'refunded', '2025-01-09')");
    assert_eq!(written("latest"), "incremental|NULL|1|1");
    assert_eq!(project.value("SELECT status FROM derived.latest WHERE order_id = 2"), "refunded");
}
