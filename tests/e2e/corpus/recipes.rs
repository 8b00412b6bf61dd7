//! JSON-LD as recipe sites ship it.

use super::offline::{Offline, page};
use super::records;

const TARGET: usize = 205;

#[test]
fn recipes_give_their_titles_and_ingredients() {
    let titles = Offline::new("", "", "title = { jsonld = 'Recipe', json = '$.name' }");
    let ingredients = "all = { json = '$.recipeIngredient', list = true, optional = true }";
    let recipes = Offline::new("", "rows.jsonld = 'Recipe'", ingredients);
    let cases = records("real-pages/recipes.jsonl");
    let (mut missed, mut lists, mut other_lists) = (Vec::new(), 0, Vec::new());
    for case in &cases {
        let file = case["file"].as_str().unwrap();
        let first = |source: &Offline| {
            source.rows("text/html", page(&format!("real-pages/{file}"))).map(|mut rows| rows.remove(0).remove(0))
        };
        let title = first(&titles);
        if title.as_ref() != Ok(&case["title"]) {
            missed.push(format!("{file}: {title:?}, not {}", case["title"]));
        }
        if case["ingredients"].is_array() {
            lists += 1;
            other_lists.extend((first(&recipes).as_ref() != Ok(&case["ingredients"])).then_some(file));
        }
    }
    let titles = cases.len() - missed.len();
    println!("recipes: {titles} of {} titles (target {TARGET}); missed: {missed:?}", cases.len());
    println!("recipes: {} of {lists} lists of ingredients; missed: {other_lists:?}", lists - other_lists.len());
    assert!(titles >= TARGET && other_lists.is_empty());
}
