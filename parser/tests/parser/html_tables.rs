//! `rows = { table = "CSS" }`.

use crate::harness::{HTML, Site};

fn site(columns: &str) -> Site {
    Site::new("", "rows = { table = 'table' }", columns)
}

fn fields(names: &[&str]) -> Site {
    let column = |(place, name)| format!("c{place} = {{ field = '{name}' }}\n");
    site(&names.iter().enumerate().map(column).collect::<String>())
}

fn table(rows: &str) -> String {
    format!("<table>{rows}</table>")
}

#[track_caller]
fn refuses(site: &Site, page: &str, words: &str) {
    let verdict = site.verdict(200, HTML, page);
    assert!(verdict.starts_with("unexpected") && verdict.contains(words), "{verdict}");
}

#[test]
fn only_records_are_rows_however_the_table_is_marked_up() {
    for rows in [
        "<thead><tr><th>City<th>Size<tbody><tr><td>A<td>1<tr><td>B<td>2",
        "<tbody><tr><td>A<td>1<tr><td>B<td>2</tbody><thead><tr><td>City<td>Size",
        "<tr><td>City<td>Size<tr><td>A<td>1<tr><td>B<td>2",
        "<tr><th>City<th>Size<tr><th>A<td>1<tr><th>B<td>2",
        "<tr><th>City<th>Size<tr><th>A<th>1<tr><th>B<th>2",
        "<tr><th>City<th>Size<tr><th>A<th>1<tr><td>B<td>2",
        "<tr><th rowspan=2>City<th colspan=2>2020<tr><th>Size<th>Area<tr><th>A<th>1<th>9<tr><td>B<td>2<td>8",
        "<tr><th>Cities<tr><th>City<th>Size<tr><th>A<th>1<tr><th>B<td>2",
        "<caption>Size</caption><tr><th colspan=2>Cities<tr><th> CITY <th>Si<br>ze<sup>[1]</sup><tr><td>A<td>1<tr><td>B<td>2",
        "<thead><tr><th colspan=2>Cities<tbody><tr><td>City<td>Size<tr><td>A<td>1<tr><td>B<td>2",
        "<tr><td>As of<td>today<tr><td>City<td>Size<tr><td>A<td>1<tr><td>&nbsp;<td><tr><tr><td>B<td>2",
        "<tr><th>City<th>Size<tr><th colspan=2>North<tr><td>A<td>1<tr><td colspan=99>South<tr><th>East<tr><td>B<td>2",
        "<tr><th>City<th>Size<tr><td>A<td>1<tr><th>City<th>Size<tr><td>B<td>2",
        "<tr><th>City<th>Size<tr><td>A<td>1<tr><th>Size<th>City<tr><td>2<td>B",
        "<thead><tr><th>City<th>Size<tfoot><tr><td>All<td>3<tbody><tr><td>A<td>1<tbody><tr><td>B<td>2",
        "<thead><tr><th>City<th>Size<tr><td><select><option>any</select><td><input><tbody><tr><td>A<td>1<tr><td>B<td>2",
        "<tr><th>City<th>Size<th>More<tr><td>A<td>1<td><table><tr><td>x<td>y</table><tr><td>B<td>2",
        "<tr><td><table><tr><th>City<th>Size<tr><td>A<td>1<tr><td>B<td>2</table><td>Menu",
        "<tr><th>City<th>Size</table><table><tr><td>A<td>1<tr><td>B<td>2",
        "<tr><th>City<th>Size<tr><td>A<td>1</table><table><tr><th>Key<tr><td>k</table><table><tr><th>Size<th>City<tr><td>2<td>B",
    ] {
        assert_eq!(fields(&["city", "size"]).records(HTML, table(rows)), ["A|1", "B|2"], "{rows}");
    }
}

#[test]
fn a_row_of_th_is_header_only_in_a_thead_or_where_a_field_names_it() {
    let (header, body) = ("<tr><th>Item<th>Price<tr><th>name<th>USD", "<tr><td>A<td>1");
    assert_eq!(fields(&["item", "price usd"]).records(HTML, table(&format!("{header}{body}"))), ["A|1"]);
    assert_eq!(fields(&["item", "price"]).records(HTML, table(&format!("<thead>{header}<tbody>{body}"))), ["A|1"]);
    assert_eq!(fields(&["#1", "#2"]).records(HTML, table(&format!("{header}{body}"))), ["name|USD", "A|1"]);
}

#[test]
fn a_cell_stands_in_each_place_that_it_spans() {
    let rows = "<tr><th>a<th>b<th>c\
        <tr><td rowspan=2>1<td colspan='2px'>2<tr><td>3<td rowspan=0>4<tr><td colspan=0>5<td rowspan=99999999999999999999>6\
        <tbody><tr><td>7<td rowspan=x>8<td rowspan=-2>9";
    assert_eq!(fields(&["a", "b", "c"]).records(HTML, table(rows)), ["1|2|2", "1|3|4", "5|6|4", "7|8|9"]);
}

#[test]
fn several_header_rows_give_joined_names() {
    let header = "<tr><th rowspan=2>City<th colspan=2>Population<th colspan=2>Area<tr><th>2010<th>2020<th>2020<th>Rank";
    let page = table(&format!("{header}<tr><td>A<td>1<td>2<td>3<td>4{header}<tr><td>B<td>5<td>6<td>7<td>8"));
    for page in [&page, &page.replace("<th", "<td")] {
        let site = fields(&["City", "Population 2020", "2010", "area 2020", "Rank"]);
        assert_eq!(site.records(HTML, page), ["A|2|1|3|4", "B|6|5|7|8"]);
        assert_eq!(fields(&["City"]).records(HTML, page), ["A", "B"]);
        refuses(&fields(&["City", "2020"]), page, r#"set `field` to one of "Population 2020", "Area 2020""#);
    }
}

#[test]
fn cells_under_one_header_are_read_together_but_never_as_one_number() {
    let rows = "<tr><th><th colspan=2>Sales<tr><th>A<td>$<td>3,718<tr><th>B<td><td>5<tr><th>C<td>1<td>234";
    let site = site("name = { field = '#1' }\nsales = { field = 'sales', type = 'money' }");
    assert_eq!(site.records(HTML, table(rows)), ["A|3718", "B|5", "AMBIGUOUS_NUMBER"]);
}

#[test]
fn a_cell_and_its_row_are_elements() {
    let page = table("<tr><th>Name<th>Flag<tr id=r1><td><a href=/a>A</a> one<td><img src=a.png>");
    let site = site(
        "link = { field = 'name', attr = 'href', type = 'url' }\nown = { field = 'name', text = 'own' }\n\
         flag = { field = 'flag', attr = 'src' }\nanchor = { css = 'a' }\nid = { attr = 'id' }",
    );
    assert_eq!(site.records(HTML, &page), ["https://shop.example/a|one|a.png|A|r1"]);
    assert_eq!(self::site("first = { css = 'td' }").records(HTML, &page), ["A one"]);
}

#[test]
fn a_table_with_no_header_is_read_by_number_and_a_wrapper_stands_for_its_table() {
    let page = format!("<div id=facts>{}</div><p>x", table("<tr><th>Capital<td>A<tr><th>Code<td>NZ"));
    let columns = "fact = { field = '#1' }\nvalue = { field = '#2' }";
    let site = |css: &str| Site::new("", &format!("rows = {{ table = '{css}' }}"), columns);
    for css in ["table", "#facts", "tbody", "div, table"] {
        assert_eq!(site(css).records(HTML, &page), ["Capital|A", "Code|NZ"], "{css}");
    }
    refuses(&site("p"), &page, "<p> with no table");
}

#[test]
fn a_lost_header_is_named_even_where_another_table_has_it() {
    let (good, site) = (table("<tr><th>a<th>b<th>price<tr><td>1<td>2<td>3"), fields(&["a", "b", "price"]));
    let renamed = good.replace("price", "prices");
    refuses(&site, &renamed, r#"lacks `price` (did you mean `prices`?); it has "a", "b", "prices""#);
    refuses(&site, &format!("{good}{renamed}"), "table 2 of 2 lacks `price`");
    refuses(&site, &format!("{good}{}", table("<tr><td>4<td>5<td>6")), "table 2 of 2 lacks");
    assert!(site.records(HTML, table("<tr><th>a<th>b<th>price")).is_empty());
}

#[test]
fn a_grid_past_the_limits_is_refused() {
    let site = fields(&["a"]);
    refuses(&site, &table(&format!("<tr><th>a<tr>{}", "<td colspan=5000>x".repeat(18))), "16384 columns");
    let (cells, rows) = ("<td rowspan=0>x".repeat(4000), "<tr>".repeat(2600));
    refuses(&site, &table(&format!("<tr><th>a<tr>{cells}{rows}")), "10000000 places");
}

#[test]
fn any_jumble_of_cells_is_read_or_refused() {
    let pieces = [
        "<tr>",
        "<tr>",
        "<td>a",
        "<td>b",
        "<th>a",
        "<th>b",
        "<td>",
        "<th colspan=3>a",
        "<td rowspan=2>b",
        "<thead>",
        "<td colspan=2 rowspan=0>c",
        "<tbody>",
        "<tfoot>",
        "<table>",
        "</table>",
    ];
    let (mut rng, sites) = (fastrand::Rng::with_seed(8), [fields(&["a", "b"]), fields(&["a"]), fields(&["#2"])]);
    for _ in 0..1000 {
        let page = table(&(0..rng.usize(..20)).map(|_| pieces[rng.usize(..pieces.len())]).collect::<String>());
        let verdict = sites[rng.usize(..3)].verdict(200, HTML, format!("<h1>Figures</h1>{page}"));
        assert!(verdict == "ok" || verdict.starts_with("unexpected"), "{page}: {verdict}");
    }
}
