//! The rules within a table. Content that stands outside its cells belongs before it, and is left to the reference.

use super::tokens::{Named, Token};
use super::{Builder, Halt, Mode, Taken};
use crate::html::tag::Tag::{self, *};

const SECTIONS: &[Tag] = &[Tbody, Tfoot, Thead];

/// The tag of a start tag and that of an end tag, with `Other` for what the token is not.
fn tags_of(token: Token) -> (Tag, Tag) {
    match token {
        Token::Start(start) => (start.tag, Other),
        Token::End(end) => (Other, end.tag),
        _ => (Other, Other),
    }
}

impl Builder<'_> {
    fn in_table_scope(&self, tags: &[Tag]) -> Option<usize> {
        self.find(|open| tags.contains(&open.tag), |open| matches!(open.tag, Html | Table | Template))
    }

    fn close_down_to(&mut self, tags: &[Tag]) {
        while self.open.pop_if(|open| !tags.contains(&open.tag) && !matches!(open.tag, Html | Template)).is_some() {}
    }

    fn enter_within(&mut self, parents: &[Tag], start: Named, mode: Mode) {
        self.close_down_to(parents);
        self.enter(start);
        self.formatting.extend(matches!(mode, Mode::Caption | Mode::Cell).then_some(None));
        self.mode = mode;
    }

    fn imply_within(&mut self, parents: &[Tag], tag: Tag, mode: Mode, token: Token) -> Taken {
        let start = self.implied(tag);
        self.enter_within(parents, start, mode);
        self.take(token)
    }

    /// Closes the innermost of `tags` if it is open in this table, and goes on in `mode`, with `token` if it has more
    /// to close or open.
    fn leave(&mut self, tags: &[Tag], mode: Mode, token: Option<Token>) -> Taken {
        if !self.close(self.in_table_scope(tags)) {
            return Ok(());
        }
        if matches!(self.mode, Mode::Caption | Mode::Cell) {
            self.forget_formatting_to_marker();
        }
        self.mode = mode;
        token.map_or(Ok(()), |token| self.take(token))
    }

    pub(super) fn in_table(&mut self, token: Token) -> Taken {
        match token {
            Token::Text(text) if !self.split_space(text).1.is_empty() => return Err(Halt::Unsure),
            Token::Text(text) if matches!(self.current().tag, Table | Tbody | Tfoot | Thead | Tr) => {
                self.add_text(text)
            }
            Token::Start(Named { tag: Table, .. }) | Token::End(Named { tag: Table, .. }) => {
                if self.close(self.in_table_scope(&[Table])) {
                    self.reset_mode();
                    if let Token::Start(_) = token {
                        self.take(token)?;
                    }
                }
            }
            Token::Start(start) => match start.tag {
                Caption => self.enter_within(&[Table], start, Mode::Caption),
                Colgroup => self.enter_within(&[Table], start, Mode::ColumnGroup),
                Tbody | Tfoot | Thead => self.enter_within(&[Table], start, Mode::TableBody),
                Col => self.imply_within(&[Table], Colgroup, Mode::ColumnGroup, token)?,
                Td | Th | Tr => self.imply_within(&[Table], Tbody, Mode::TableBody, token)?,
                Script | Style | Template => self.start_as_in_head(start)?,
                Form if self.templates.is_empty() && self.form.is_none() => self.form = Some(self.add_void(start)),
                Form => {}
                Input if self.tree.attribute(start.attributes, "type").is_some_and(is_hidden) => {
                    self.add_void(start);
                }
                _ => return Err(Halt::Unsure),
            },
            Token::End(end) => match end.tag {
                Body | Caption | Col | Colgroup | Html | Tbody | Td | Tfoot | Th | Thead | Tr => {}
                P | Br => return Err(Halt::Unsure),
                _ => self.in_body(token)?,
            },
            _ => self.in_body(token)?,
        }
        Ok(())
    }

    pub(super) fn in_caption(&mut self, token: Token) -> Taken {
        match tags_of(token) {
            (_, Caption) => self.leave(&[Caption], Mode::Table, None),
            (Caption | Col | Colgroup | Tbody | Td | Tfoot | Th | Thead | Tr, _) | (_, Table) => {
                self.leave(&[Caption], Mode::Table, Some(token))
            }
            (_, Body | Col | Colgroup | Html | Tbody | Td | Tfoot | Th | Thead | Tr) => Ok(()),
            _ => self.in_body(token),
        }
    }

    pub(super) fn in_column_group(&mut self, token: Token) -> Taken {
        match (token, tags_of(token)) {
            (Token::Text(text), _) if !self.split_space(text).1.is_empty() => return Err(Halt::Unsure),
            (Token::Text(text), _) => self.add_text(text),
            (Token::Comment(_), _) | (_, (Html | Template, _) | (_, Template)) => self.in_body(token)?,
            (Token::Start(start), (Col, _)) => {
                self.add_void(start);
            }
            (_, (_, Col)) => {}
            (_, (_, end)) => self.leave(&[Colgroup], Mode::Table, (end != Colgroup).then_some(token))?,
        }
        Ok(())
    }

    pub(super) fn in_table_body(&mut self, token: Token) -> Taken {
        match (token, tags_of(token)) {
            (Token::Start(start), (Tr, _)) => self.enter_within(SECTIONS, start, Mode::Row),
            (_, (Td | Th, _)) => self.imply_within(SECTIONS, Tr, Mode::Row, token)?,
            (_, (_, end @ (Tbody | Tfoot | Thead))) => self.leave(&[end], Mode::Table, None)?,
            (_, (Caption | Col | Colgroup | Tbody | Tfoot | Thead, _) | (_, Table)) => {
                // html5ever does not look for a `thead`, which matters where a template has no table around it.
                if self.in_table_scope(&[Table, Tbody, Tfoot]).is_some() {
                    self.leave(SECTIONS, Mode::Table, Some(token))?;
                }
            }
            _ => self.in_table(token)?,
        }
        Ok(())
    }

    pub(super) fn in_row(&mut self, token: Token) -> Taken {
        match (token, tags_of(token)) {
            (Token::Start(start), (Td | Th, _)) => self.enter_within(&[Tr], start, Mode::Cell),
            (_, (_, Tr)) => self.leave(&[Tr], Mode::TableBody, None)?,
            (_, (_, end @ (Tbody | Tfoot | Thead))) if self.in_table_scope(&[end]).is_none() => {}
            (_, (Caption | Col | Colgroup | Tbody | Tfoot | Thead | Tr, _) | (_, Table | Tbody | Tfoot | Thead)) => {
                self.leave(&[Tr], Mode::TableBody, Some(token))?;
            }
            _ => self.in_table(token)?,
        }
        Ok(())
    }

    pub(super) fn in_cell(&mut self, token: Token) -> Taken {
        match tags_of(token) {
            (_, end @ (Td | Th)) => self.leave(&[end], Mode::Row, None),
            (_, end @ (Table | Tbody | Tfoot | Thead | Tr)) if self.in_table_scope(&[end]).is_none() => Ok(()),
            (Caption | Col | Colgroup | Tbody | Td | Tfoot | Th | Thead | Tr, _)
            | (_, Table | Tbody | Tfoot | Thead | Tr) => self.leave(&[Td, Th], Mode::Row, Some(token)),
            (_, Body | Caption | Col | Colgroup | Html) => Ok(()),
            _ => self.in_body(token),
        }
    }
}

fn is_hidden(kind: &str) -> bool {
    kind.eq_ignore_ascii_case("hidden")
}
