//! What parsing a script can cost, judged from its bytes before the parser sees it.
//!
//! The parser recurses with no limit, and each level of any syntax takes at least one mark or space. So a stack with
//! room for all of them cannot overflow, wherever they stand. Only the part that is used takes memory.

/// In a release build, a level takes up to 2.8 KiB for each of its brackets, and 1.4 KiB for each other mark.
const FOR_A_BRACKET: usize = 4 << 10;
const FOR_A_MARK: usize = 2 << 10;
/// A quote only parts the links of a chain, as in `"a"in"b"in"c"`.
const FOR_A_QUOTE: usize = 256;
const LARGEST_STACK: usize = 4_000_000_000;
const BUILD_FACTOR: usize = if cfg!(debug_assertions) { 4 } else { 1 };

const MOST_OPEN_BRACKETS: usize = 2000;
/// How many times over the script may be parsed, beyond `SPARE_BYTES`.
const MOST_PASSES: usize = 16;
const SPARE_BYTES: usize = 1 << 20;

/// The size of stack that is enough. Nothing, if the script is too large or nests too deep.
pub fn stack_for(script: &str) -> Option<usize> {
    let stack = script.chars().map(room).sum::<usize>();
    (stack <= LARGEST_STACK && is_shallow(script.as_bytes())).then(|| (2 << 20) + stack * BUILD_FACTOR)
}

fn room(c: char) -> usize {
    match c {
        '[' | '{' | '(' | '@' => FOR_A_BRACKET,
        '<' | '>' | ':' | '=' | '!' | '+' | '-' | '*' | '/' | '%' | '?' | '.' | '&' | '|' | '~' | '^' | '`' => {
            FOR_A_MARK
        }
        '\'' | '"' => FOR_A_QUOTE,
        _ if c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}') => FOR_A_MARK,
        _ => 0,
    }
}

/// Brackets in strings count too. They are seldom so unbalanced.
fn is_shallow(script: &[u8]) -> bool {
    // For each open bracket, how many of those up to it have their contents parsed twice.
    let (mut open, mut parsed_again) = (Vec::<usize>::new(), 0);
    for (place, byte) in script.iter().enumerate() {
        let around = open.last().copied().unwrap_or(0);
        parsed_again += around;
        match byte {
            b'(' if may_be_parameters(&script[place + 1..]) => open.push(around + 1),
            b'[' | b'{' | b'(' => open.push(around),
            b']' | b'}' | b')' => drop(open.pop()),
            _ => {}
        }
        if open.len() > MOST_OPEN_BRACKETS {
            return false;
        }
    }
    parsed_again <= script.len() * MOST_PASSES + SPARE_BYTES
}

/// The parser tries such a bracket as an arrow function's, and goes back if no `=>` follows.
fn may_be_parameters(inside: &[u8]) -> bool {
    let inside = inside.trim_ascii_start();
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
    match inside[inside.iter().take_while(is_in_name).count()..].trim_ascii_start() {
        [b'=', b'=' | b'>', ..] => false,
        [b'=' | b',' | b'[' | b'{', ..] | [b'.', b'.', ..] => true,
        _ => false,
    }
}
