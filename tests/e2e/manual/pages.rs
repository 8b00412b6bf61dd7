//! The pages of the manual, as their examples and reference tables. The command line's unit tests read them too.

use std::path::Path;

/// A block under another name, such as `bash`, would be tested by nothing. One with no name is a command's output.
const LANGUAGES: [&str; 11] = ["toml", "sh", "console", "crontab", "ini", "sql", "json", "csv", "python", "text", ""];

pub struct Block {
    /// Such as `docs/paging.md:8`.
    pub place: String,
    pub language: String,
    pub text: String,
}

/// Each page's path and text.
fn pages() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs =
        root.join("docs").read_dir().unwrap().map(|file| format!("docs/{}", file.unwrap().file_name().display()));
    let paths = docs.filter(|path| path.ends_with(".md")).chain(["README.md".to_owned()]);
    paths.map(|path| (path.clone(), std::fs::read_to_string(root.join(path)).unwrap())).collect()
}

pub fn blocks() -> Vec<Block> {
    let mut blocks = Vec::new();
    for (path, page) in pages() {
        let mut lines = page.lines().enumerate();
        while let Some((index, line)) = lines.next() {
            let Some(language) = line.trim().strip_prefix("```") else { continue };
            let place = format!("{path}:{}", index + 1);
            assert!(LANGUAGES.contains(&language), "{place}: no test reads a block of {language}");
            let inside = lines.by_ref().map(|(_, line)| line).take_while(|line| line.trim() != "```");
            blocks.push(Block { place, language: language.to_owned(), text: Vec::from_iter(inside).join("\n") });
        }
    }
    blocks
}

/// For each row of each table, the words that it sets as code.
pub fn table_rows() -> Vec<Vec<String>> {
    let words_of = |row: &str| -> Vec<String> {
        let code = row.split('`').skip(1).step_by(2);
        let words = code.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-'));
        words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
    };
    pages().iter().flat_map(|(_, page)| page.lines()).filter(|line| line.starts_with('|')).map(words_of).collect()
}
