//! Official gazettes, from one template for three towns.

use std::path::Path;

use super::Example;
use crate::support::Site;

const FILES: [&str; 4] = [
    "templates/gazette.toml",
    "sources/gazette_vila_serena.toml",
    "sources/gazette_rio_manso_do_sul.toml",
    "sources/gazette_sao_brisal.toml",
];
const VILA: &str = "/edicoes?municipio=Vila%20Serena";

/// Not UTF-8, as no real one is.
fn pdf(edition: u32) -> Vec<u8> {
    [b"%PDF-1.7\r\n%\xe2\xe3\xcf\xd3\0", format!("{edition}\n%%EOF").as_bytes()].concat()
}

fn listing(editions: &[(u32, &str)], rest: &str) -> String {
    let item = |(number, date): &(u32, &str)| {
        format!(
            "<li class=edicao><h2>Edição nº {number}</h2><span class=data>{date}</span>\
             <a class=pdf href='/pdf/{number}.pdf'>Baixar</a></li>"
        )
    };
    format!("<h1>Diário Oficial</h1><ul>{}</ul>{rest}", editions.iter().map(item).collect::<String>())
}

fn gazettes() -> (Site, Example) {
    let site = Site::new();
    let (newer, middle, older) =
        ((12, "3 de março de 2025"), (11, "28 de fevereiro de 2025"), (10, "1º de fevereiro de 2025"));
    // Edition 11 slips onto the second page too.
    site.html(VILA, &listing(&[newer, middle], "<a rel=next href='/vila/2'>Próxima</a>"));
    site.html("/vila/2", &listing(&[middle, older], ""));
    site.html("/diario/edicoes?municipio=Rio%20Manso%20do%20Sul", &listing(&[(70, "4 de março de 2025")], ""));
    site.html("/edicoes?municipio=S%C3%A3o%20Brisal", &listing(&[(301, "05/03/2025")], ""));
    for edition in [10, 11, 12, 70, 301] {
        site.reply(&format!("/pdf/{edition}.pdf"), 200, "application/pdf", pdf(edition));
    }
    site.add_header_at("/pdf/301.pdf", "last-modified", "Wed, 05 Mar 2025 09:00:00 GMT");
    let example = Example::new(&FILES, &site.url(""));
    (site, example)
}

fn pdf_requests(site: &Site) -> usize {
    site.requests().iter().filter(|path| path.ends_with(".pdf")).count()
}

/// How many objects of an archive hold one of Vila Serena's PDFs. An object is named by its hash.
fn copies(path: &Path) -> usize {
    let holds = |edition: &u32| path.to_string_lossy().contains(blake3::hash(&pdf(*edition)).to_hex().as_str());
    match path.read_dir() {
        Ok(entries) => entries.map(|entry| copies(&entry.unwrap().path())).sum(),
        Err(_) => [10, 11, 12].into_iter().filter(holds).count(),
    }
}

#[test]
fn three_towns_give_their_editions_and_each_row_leads_to_its_pdf() {
    let (site, mut example) = gazettes();
    example.creel("run", 0);
    let editions =
        |town| example.rows(&format!("SELECT edition, published, town FROM gazette_{town}.editions ORDER BY 1"));
    assert_eq!(
        editions("vila_serena"),
        ["10|2025-02-01|Vila Serena", "11|2025-02-28|Vila Serena", "12|2025-03-03|Vila Serena"]
    );
    assert_eq!(editions("rio_manso_do_sul"), ["70|2025-03-04|Rio Manso do Sul"]);
    assert_eq!(editions("sao_brisal"), ["301|2025-03-05|São Brisal"]);
    assert_eq!(example.value("SELECT modified = '2025-03-05 09:00Z' FROM gazette_sao_brisal.editions"), "t");
    assert_eq!(pdf_requests(&site), 5);

    for edition in [10, 11, 12] {
        let value = |column| {
            example.value(&format!("SELECT {column} FROM gazette_vila_serena.editions WHERE edition = {edition}"))
        };
        assert_eq!(value("hash"), blake3::hash(&pdf(edition)).to_hex().as_str());
        let kept = example.command(&["raw", "cat", "gazette_vila_serena", &value("_raw_key")]).output().unwrap();
        assert_eq!(kept.stdout, pdf(edition));
    }
    for town in ["vila_serena", "rio_manso_do_sul", "sao_brisal"] {
        example.creel(&format!("reparse gazette_{town}"), 0);
        example.rebuilds(&format!("gazette_{town}"), &["editions"]);
    }
}

#[test]
fn each_pdf_is_archived_once() {
    let (site, example) = gazettes();
    let (run, archive) = ("run gazette_vila_serena", example.path(".creel/raw/gazette_vila_serena"));
    example.creel(run, 0);
    assert_eq!((copies(&archive), pdf_requests(&site)), (3, 3));
    example.creel(run, 0).prints("3 unchanged");
    assert_eq!((copies(&archive), pdf_requests(&site)), (3, 3));

    let source = std::fs::read_to_string(example.path(FILES[1])).unwrap();
    example.write(FILES[1], format!("without = 'pages.pdf.revisit'\n{source}"));
    example.creel(run, 0).prints("3 unchanged");
    assert_eq!((copies(&archive), pdf_requests(&site)), (3, 6));

    // Bytes that are known, under a new address.
    site.html("/vila/2", &listing(&[(9, "2 de janeiro de 2025")], ""));
    site.reply("/pdf/9.pdf", 200, "application/pdf", pdf(11));
    example.creel(run, 0);
    assert_eq!(example.value("SELECT count(*), count(DISTINCT _raw_key) FROM gazette_vila_serena.editions"), "4|3");
    assert_eq!(copies(&archive), 3);
}

#[test]
fn a_wall_or_an_empty_body_gives_no_row_and_is_asked_for_again() {
    let (site, example) = gazettes();
    let editions = || example.rows("SELECT edition FROM gazette_vila_serena.editions ORDER BY 1");
    site.wall("/pdf/10.pdf");
    site.reply("/pdf/11.pdf", 200, "application/pdf", "");
    example.creel("run gazette_vila_serena", 1);
    assert_eq!(editions(), ["12"]);
    for edition in [10, 11] {
        site.reply(&format!("/pdf/{edition}.pdf"), 200, "application/pdf", pdf(edition));
    }
    example.creel("run gazette_vila_serena", 0);
    assert_eq!(editions(), ["10", "11", "12"]);
}

#[test]
fn validate_says_a_templates_mistake_once_and_warns_of_a_misspelt_var() {
    let (_site, example) = gazettes();
    let [template, source] = [FILES[0], FILES[1]].map(|file| std::fs::read_to_string(example.path(file)).unwrap());
    example.write(FILES[1], source + "sight = 'https://other.example'\n");
    example.creel("validate", 0).complains("vars.sight: nothing uses this var");
    example.write(FILES[0], template.replace("revisit", "revisits"));
    let outcome = example.creel("validate", 2);
    outcome
        .complains("templates/gazette.toml:24: pages.pdf.revisits: unknown key; did you mean `revisit`? (for sources/");
    assert_eq!(outcome.stderr.matches("unknown key").count(), 1);
}
