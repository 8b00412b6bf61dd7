//! XPath, on HTML and on XML.

use crate::harness::{HTML, Site};

const XML: &str = "application/xml";

fn value(path: &str, content_type: &str, body: &str) -> String {
    Site::new("", "", &format!("value.xpath = '''{path}'''")).records(content_type, body).concat()
}

#[test]
fn html_gives_elements_attributes_text_and_computed_values() {
    let page = "<dl><dt>SKU</dt><dd> K <b>1</b></dd><dt>Size</dt><dd><a HREF='/l'>L</a></dd></dl>";
    for (path, expected) in [
        ("//dt[. = 'SKU']/following-sibling::dd[1]", "K 1"),
        ("//dd/text()", "K"),
        ("//a/@href", "/l"),
        ("count(//dd)", "2"),
        ("concat(//dt[last()], ':', //a)", "Size:L"),
        ("boolean(//table)", "false"),
        ("//table", "MISSING"),
    ] {
        assert_eq!(value(path, HTML, page), expected, "{path}");
    }
}

#[test]
fn a_path_stays_in_its_row_unless_it_names_the_root() {
    let site = Site::new("", "rows.xpath = '//item'", "name.xpath = '//name'\nshop.xpath = '/list/@shop'");
    let list = "<list shop='S'><item><name>a</name></item><item><name>b</name></item></list>";
    assert_eq!(site.records(XML, list), ["a|S", "b|S"]);
}

#[test]
fn xml_names_match_as_written_or_by_their_usual_prefix() {
    let feed = "<feed xmlns='http://www.w3.org/2005/Atom' xmlns:d='http://purl.org/dc/elements/1.1/'>\
                <entry><Title><![CDATA[a <b>]]> &amp;&nbsp;c</Title><d:creator>Ann</d:creator></entry></feed>";
    for (path, expected) in [
        ("//entry/Title", "a <b> & c"),
        ("//title", "MISSING"),
        ("//d:creator", "Ann"),
        ("//atom:entry/dc:creator", "Ann"),
        ("//*[local-name() = 'creator']", "Ann"),
    ] {
        assert_eq!(value(path, XML, feed), expected, "{path}");
    }
}

#[test]
fn a_feed_that_is_served_as_html_keeps_its_links() {
    let feed = "<?xml version='1.0'?><rss><channel><item><link>https://a.example/1</link></item></channel></rss>";
    assert_eq!(value("//item/link", HTML, feed), "https://a.example/1");
}

#[test]
fn xml_is_decoded_by_its_declaration_and_a_byte_order_mark_outranks_a_header() {
    let site = Site::new("", "", "value.xpath = '//a'");
    assert_eq!(site.records(XML, b"<?xml version='1.0' encoding='ISO-8859-1'?><a>\xe9</a>"), ["é"]);
    assert_eq!(site.records("text/html; charset=iso-8859-1", "\u{feff}<a>é</a>"), ["é"]);
    assert!(site.verdict(200, XML, b"<a>\xe9</a>").contains("set `encoding`"));
}

#[test]
fn xml_that_is_cut_or_declares_entities_is_unexpected() {
    let site = Site::new("", "rows.xpath = '//a'", "value.xpath = '.'");
    for body in ["<l><a>1</a><a>2", "<l><a>1</b></l>", "<!DOCTYPE l [<!ENTITY e 'x'>]><l><a>&e;</a></l>", ""] {
        assert!(site.verdict(200, XML, body).starts_with("unexpected"), "{body}");
    }
}

#[test]
fn a_number_that_a_float_has_rounded_is_rejected() {
    assert_eq!(value("number(//a)", XML, "<a>12345678901234567891</a>"), "BAD_NUMBER");
}
