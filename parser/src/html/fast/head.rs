//! The rules up to the body, and for what belongs in a head wherever it stands: metadata, scripts and templates.

use super::tokens::{Named, Token};
use super::{Builder, Halt, Mode, Taken};
use crate::encoding;
use crate::html::reference;
use crate::html::tag::Tag::{self, *};
use crate::html::tree::{Kind, Node, NodeId, Span};

pub fn is_of_the_head(tag: Tag) -> bool {
    matches!(tag, Base | Basefont | Bgsound | Link | Meta | Noframes | Script | Style | Template | Title)
}

impl Builder<'_> {
    pub(super) fn before_head(&mut self, token: Token) -> Taken {
        let token = match token {
            Token::Text(text) => match self.split_space(text).1 {
                rest if rest.is_empty() => return Ok(()),
                rest => Token::Text(rest),
            },
            Token::Comment(text) => {
                self.add_comment(text);
                return Ok(());
            }
            other => other,
        };
        match (self.mode, token) {
            (Mode::Initial, _) => self.again(Mode::BeforeHtml, token)?,
            (_, Token::End(end)) if !matches!(end.tag, Head | Body | Html | Br) => {}
            (Mode::BeforeHtml, Token::Start(start)) if start.tag == Html => {
                self.enter(start);
                self.mode = Mode::BeforeHead;
            }
            (Mode::BeforeHtml, _) => {
                self.enter_implied(Html);
                self.again(Mode::BeforeHead, token)?;
            }
            (_, Token::Start(start)) if start.tag == Html => self.in_body(token)?,
            (_, Token::Start(start)) if start.tag == Head => {
                (self.head, self.mode) = (Some(self.enter(start)), Mode::Head);
            }
            _ => {
                self.head = Some(self.enter_implied(Head));
                self.again(Mode::Head, token)?;
            }
        }
        Ok(())
    }

    pub(super) fn in_head(&mut self, token: Token) -> Taken {
        match token {
            Token::Text(text) => {
                let (space, rest) = self.split_space(text);
                self.add_text(space);
                if !rest.is_empty() {
                    self.leave_head(Token::Text(rest))?;
                }
            }
            Token::Comment(text) => self.add_comment(text),
            Token::Start(start) if start.tag == Html => self.in_body(token)?,
            Token::Start(start) if is_of_the_head(start.tag) || start.tag == Noscript => {
                self.start_as_in_head(start)?
            }
            Token::Start(start) if start.tag == Head => {}
            Token::End(end) if end.tag == Template => self.end_template(),
            Token::End(end) if !matches!(end.tag, Head | Body | Html | Br) => {}
            _ => self.leave_head(token)?,
        }
        Ok(())
    }

    fn leave_head(&mut self, token: Token) -> Taken {
        self.open.pop();
        self.again(Mode::AfterHead, token)
    }

    pub(super) fn after_head(&mut self, token: Token) -> Taken {
        let html = self.current();
        match token {
            Token::Text(text) => {
                let (space, rest) = self.split_space(text);
                self.waiting.extend((!space.is_empty()).then_some(Node::new(Kind::Text, space, html.node)));
                if !rest.is_empty() {
                    self.imply_up_to_body();
                    self.in_body(Token::Text(rest))?;
                }
            }
            Token::Comment(text) => self.waiting.push(Node::new(Kind::Comment, text, html.node)),
            Token::Start(start) if start.tag == Html => self.in_body(token)?,
            Token::Start(start) if start.tag == Body => self.enter_body(start),
            Token::Start(start) if is_of_the_head(start.tag) => {
                self.open.push(html.child(self.head.ok_or(Halt::Unsure)?, Head, Head.sets()));
                self.start_as_in_head(start)?;
                self.open.retain(|open| open.tag != Head);
            }
            Token::Start(start) if start.tag == Head => {}
            Token::End(end) if !matches!(end.tag, Body | Html | Br) => {}
            _ => {
                self.imply_up_to_body();
                self.in_body(token)?;
            }
        }
        Ok(())
    }

    pub(super) fn imply_up_to_body(&mut self) {
        if self.open.is_empty() {
            self.enter_implied(Html);
        }
        if self.head.is_none() {
            self.head = Some(self.enter_implied(Head));
        }
        self.open.truncate(1);
        let start = self.implied(Body);
        self.enter_body(start);
    }

    fn enter_body(&mut self, start: Named) {
        for node in std::mem::take(&mut self.waiting) {
            if node.kind == Kind::Text { self.add_text(node.written) } else { self.add_comment(node.written) }
        }
        (self.body, self.mode) = (Some(self.enter(start)), Mode::Body);
    }

    pub(super) fn start_as_in_head(&mut self, start: Named) -> Taken {
        match start.tag {
            Base | Basefont | Bgsound | Link | Meta => {
                self.add_void(start);
                self.heed_encoding(start)
            }
            Template => {
                let template = self.enter(start);
                self.tree.push(Node::new(Kind::Fragment, Span::default(), template));
                self.formatting.push(None);
                self.templates.push(Mode::Template);
                self.mode = Mode::Template;
                Ok(())
            }
            _ => self.add_raw(start),
        }
    }

    /// The first declaration that names an encoding settles it.
    fn heed_encoding(&mut self, start: Named) -> Taken {
        let Some(assumed) = self.assumed else { return Ok(()) };
        let attribute = |name| self.tree.attribute(start.attributes, name);
        let declared = match attribute("charset") {
            Some(label) => encoding::of_meta(label),
            None => attribute("http-equiv").and_then(|_| reference::declared_by(self.tokens.written(&start))),
        };
        match declared {
            Some(declared) if declared != assumed => return Err(Halt::Declares(declared)),
            Some(_) => self.assumed = None,
            None => {}
        }
        Ok(())
    }

    pub(super) fn in_template(&mut self, token: Token) -> Taken {
        let mode = match token {
            Token::Start(start) => match start.tag {
                tag if is_of_the_head(tag) => return self.start_as_in_head(start),
                Caption | Colgroup | Tbody | Tfoot | Thead => Mode::Table,
                Col => Mode::ColumnGroup,
                Tr => Mode::TableBody,
                Td | Th => Mode::Row,
                _ => Mode::Body,
            },
            Token::End(end) if end.tag != Template => return Ok(()),
            _ => return self.in_body(token),
        };
        self.templates.pop();
        self.templates.push(mode);
        self.again(mode, token)
    }

    pub(super) fn end_template(&mut self) {
        if self.close(self.find(|open| open.tag == Template, |_| false)) {
            self.forget_formatting_to_marker();
            self.templates.pop();
            self.reset_mode();
        }
    }

    /// A second `<html>` or `<body>` gives the first the attributes that it lacks.
    pub(super) fn add_attributes(&mut self, to: Option<NodeId>, start: Named) -> Taken {
        let Some(to) = to.filter(|_| self.templates.is_empty()) else { return Ok(()) };
        let (own, first) = (self.tree.node(to).attributes, self.tree.attributes.len());
        self.spend(own.range().len() * (start.attributes.range().len() + 1))?;
        let mut added = self.tree.attributes(start.attributes).to_vec();
        added.retain(|attribute| self.tree.attribute(own, self.tree.str(attribute.name)).is_none());
        self.tree.attributes.extend_from_within(own.range());
        self.tree.attributes.extend(added);
        self.tree.nodes[to.place()].attributes = Span::new(first..self.tree.attributes.len());
        Ok(())
    }
}
