//! Where the content of a `script`, `style`, `title` or the like ends.

use super::scan::{Bytes, ends_a_name};
use crate::html::tag::Tag;

/// The place of the end tag's `<`.
pub fn end(bytes: Bytes, mut from: usize, tag: Tag) -> Option<usize> {
    loop {
        let at = bytes.find_far(from, b'<')?;
        from = match bytes.at(at + 1) {
            b'/' if is_named(bytes, at + 2, tag) => return Some(at),
            b'!' if tag == Tag::Script && bytes.has(at + 2, "--") => past_escape(bytes, at + 2)?,
            _ => at + 1,
        };
    }
}

/// Between `<!--` and `-->`, a script may write out a whole `<script>…</script>` without ending itself.
fn past_escape(bytes: Bytes, from: usize) -> Option<usize> {
    let mut is_in_inner_script = false;
    memchr::memchr2_iter(b'<', b'>', bytes.0.get(from..)?).map(|found| from + found).find(|&at| {
        if bytes.at(at) == b'>' {
            return bytes.has(at - 2, "--");
        }
        if bytes.at(at + 1) == b'/' && is_named(bytes, at + 2, Tag::Script) {
            return !std::mem::take(&mut is_in_inner_script);
        }
        is_in_inner_script |= is_named(bytes, at + 1, Tag::Script);
        false
    })
}

fn is_named(bytes: Bytes, at: usize, tag: Tag) -> bool {
    ends_a_name(bytes.at(at + tag.name().len())) && bytes.has(at, tag.name())
}
