//! The rules within the body.

use super::open::Open;
use super::tokens::{Named, Token};
use super::{Builder, Halt, Mode, Taken};
use crate::html::reference;
use crate::html::tag::Tag::{self, *};
use crate::html::tag::{SCOPE, SPECIAL};

fn is_heading(tag: Tag) -> bool {
    matches!(tag, H1 | H2 | H3 | H4 | H5 | H6)
}

impl Builder<'_> {
    #[inline(always)]
    pub(super) fn in_body(&mut self, token: Token) -> Taken {
        match token {
            Token::Text(text) => {
                self.reopen_formatting()?;
                self.add_text(text);
            }
            Token::Start(start) => self.start_in_body(start)?,
            Token::End(end) => self.end_in_body(end)?,
            Token::Comment(text) => self.add_comment(text),
            Token::Doctype(_) => {}
        }
        Ok(())
    }

    fn start_in_body(&mut self, start: Named) -> Taken {
        match start.tag {
            Address | Article | Aside | Blockquote | Center | Details | Dialog | Dir | Div | Dl | Fieldset
            | Figcaption | Figure | Footer | Header | Hgroup | Main | Menu | Nav | Ol | P | Search | Section
            | Summary | Ul => self.close_paragraph(),
            H1 | H2 | H3 | H4 | H5 | H6 => {
                self.close_paragraph();
                self.open.pop_if(|open| is_heading(open.tag));
            }
            Li | Dd | Dt => {
                let is_item = |open: Open| matches!((start.tag, open.tag), (Li, Li) | (Dd | Dt, Dd | Dt));
                self.close(self.find(is_item, |open| open.is(SPECIAL) && !matches!(open.tag, Address | Div | P)));
                self.close_paragraph();
            }
            Pre | Listing => {
                self.close_paragraph();
                self.tokens.skip_newline()?;
            }
            A | B | Big | Code | Em | Font | I | Nobr | S | Small | Strike | Strong | Tt | U => {
                return self.start_formatting(start);
            }
            Area | Br | Embed | Img | Input | Keygen | Wbr => {
                if start.tag == Input {
                    self.close(self.in_scope(Select));
                }
                self.reopen_formatting()?;
                self.add_void(start);
                return Ok(());
            }
            Param | Source | Track | Hr => {
                if start.tag == Hr {
                    self.close_paragraph();
                    self.close_implied_within(Select, None);
                }
                self.add_void(start);
                return Ok(());
            }
            Base | Basefont | Bgsound | Link | Meta | Noframes | Script | Style | Template | Title => {
                return self.start_as_in_head(start);
            }
            Iframe | Noembed | Noscript => return self.add_raw(start),
            Textarea => return self.tokens.skip_newline().and_then(|()| self.add_raw(start)),
            Form if self.form.is_some() && self.templates.is_empty() => return Ok(()),
            Form => {
                self.close_paragraph();
                let form = self.enter(start);
                self.form = self.form.or(self.templates.is_empty().then_some(form));
                return Ok(());
            }
            Button => {
                self.close(self.in_scope(Button));
                self.reopen_formatting()?;
            }
            Select if self.close(self.in_scope(Select)) => return Ok(()),
            Opt | Optgroup => {
                if !self.close_implied_within(Select, (start.tag == Opt).then_some(Optgroup)) {
                    self.open.pop_if(|open| open.tag == Opt);
                }
                self.reopen_formatting()?;
            }
            Rb | Rtc | Rp | Rt => {
                self.close_implied_within(Ruby, matches!(start.tag, Rp | Rt).then_some(Rtc));
            }
            Applet | Marquee | Object => {
                self.reopen_formatting()?;
                self.formatting.push(None);
            }
            Table => {
                if self.current().is_in_paragraph && !self.is_quirky() {
                    self.close_paragraph();
                }
                self.mode = Mode::Table;
            }
            Svg => return self.reopen_formatting().map(|()| self.start_svg_element(start)),
            Html => return self.add_attributes(self.open.first().map(|html| html.node), start),
            Body => return self.add_attributes(self.body, start),
            Caption | Col | Colgroup | Frame | Head | Tbody | Td | Tfoot | Th | Thead | Tr => return Ok(()),
            Frameset | Image | Math | Plaintext | Xmp => return Err(Halt::Unsure),
            _ => self.reopen_formatting()?,
        }
        self.enter(start);
        Ok(())
    }

    fn end_in_body(&mut self, end: Named) -> Taken {
        let found = match end.tag {
            Address | Article | Aside | Blockquote | Button | Center | Dd | Details | Dialog | Dir | Div | Dl | Dt
            | Fieldset | Figcaption | Figure | Footer | Header | Hgroup | Listing | Main | Menu | Nav | Ol | Pre
            | Search | Section | Select | Summary | Ul => self.in_scope(end.tag),
            Li => self.find(|open| open.tag == Li, |open| open.is(SCOPE) || matches!(open.tag, Ol | Ul)),
            H1 | H2 | H3 | H4 | H5 | H6 => self.find(|open| is_heading(open.tag), |open| open.is(SCOPE)),
            P => {
                if !self.current().is_in_paragraph {
                    self.enter_implied(P);
                }
                self.in_scope(P)
            }
            A | B | Big | Code | Em | Font | I | Nobr | S | Small | Strike | Strong | Tt | U => {
                return self.end_formatting(end);
            }
            Br => {
                let start = self.implied(Br);
                return self.start_in_body(start);
            }
            Form if self.templates.is_empty() => {
                self.end_form();
                None
            }
            Form => self.in_scope(Form),
            Applet | Marquee | Object => self.in_scope(end.tag).inspect(|_| self.forget_formatting_to_marker()),
            Template => {
                self.end_template();
                None
            }
            Body | Html => {
                if self.in_scope(Body).is_some() {
                    self.mode = if end.tag == Body { Mode::AfterBody } else { Mode::AfterHtml };
                }
                None
            }
            _ => self.closed_by(end),
        };
        self.close(found);
        Ok(())
    }

    /// What an end tag with no rule of its own closes.
    #[inline]
    pub(super) fn closed_by(&self, end: Named) -> Option<usize> {
        let has_its_name = |open: Open| self.tree.bytes(self.tree.node(open.node).written) == self.tree.bytes(end.name);
        let is_it = |open: Open| open.tag == end.tag && (end.tag != Other || !open.is_svg && has_its_name(open));
        self.find(is_it, |open| open.is(SPECIAL))
    }

    /// The form ends, and what is open within it stays so.
    fn end_form(&mut self) {
        let form = self.form.take();
        if let Some(place) = self.find(|open| Some(open.node) == form, |open| open.is(SCOPE)) {
            self.close_implied(None);
            self.open.remove(place);
        }
    }

    fn close_implied_within(&mut self, around: Tag, but: Option<Tag>) -> bool {
        self.in_scope(around).inspect(|_| self.close_implied(but)).is_some()
    }

    fn is_quirky(&mut self) -> bool {
        *self.is_quirky.get_or_insert_with(|| reference::is_quirky(self.tree.str(self.doctype)))
    }
}
