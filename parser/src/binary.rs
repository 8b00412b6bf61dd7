//! Whether a `binary` response is the file that was asked for. No selector reads it, so nothing else would notice
//! a message that a server sent in its place.

use creel_shared::project::{PageFormat, media_type};

use crate::body::unread;
use crate::format::Needs;
use crate::select::Selection;

/// Readers look this far for a PDF's signature.
const GLANCE: usize = 1024;

/// Why this body is not the file, if it is not. A web page that is the file may still turn out to be a wall.
pub fn misfit(selection: &Selection, needs: Needs) -> Option<String> {
    let (body, headers, asked) = (selection.body, &selection.response.headers, &selection.fetch.request.url);
    let content_type = headers.get("content-type").unwrap_or_default();
    // By the address that was asked for, since a redirect may lead to `error.html`.
    let named = PageFormat::of_response("", headers.get("content-disposition"), asked);
    // An address with a query is a program's, whatever its name ends in.
    let is_named_html =
        named == Some(PageFormat::Html) && (asked.query().is_none() || named != PageFormat::of_name(asked.path()));
    let is_kept_html = is_named_html && body.page.format.is_some() && !needs.text;
    if let Some(misfit) = body.misfit(needs).filter(|_| !is_kept_html) {
        return Some(misfit);
    }
    let start = match body.payload().start(GLANCE) {
        Ok(start) => start,
        Err(why) => return Some(unread(why)),
    };
    if start.trim_ascii().is_empty() && body.payload().size() <= GLANCE as u64 {
        return Some("the body is empty, and should be a file".to_owned());
    }
    let text = String::from_utf8_lossy(&start);
    if text.contains("%PDF-") || text.contains('\0') || is_kept_html {
        return None;
    }
    let media_type = media_type(content_type);
    if media_type == "text/html"
        && text.trim_start_matches('\u{feff}').trim_start().starts_with('<')
        && named != Some(PageFormat::Xml)
    {
        return Some("the body is HTML, and should be a file".to_owned());
    }
    let is_utf8 = str::from_utf8(&start).err().is_none_or(|error| error.error_len().is_none());
    let is_promised = named == Some(PageFormat::Binary) || media_type == "application/pdf";
    (is_utf8 && is_promised)
        .then(|| "the body is text, and should be a PDF or an image by its name or content type".to_owned())
}
