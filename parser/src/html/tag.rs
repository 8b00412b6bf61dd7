//! The names of HTML's elements as numbers, with the sets that the rules of parsing put each in.

/// The standard's "special" elements, which an unknown end tag does not close past.
pub const SPECIAL: u8 = 1;
/// It bounds the search for an open element.
pub const SCOPE: u8 = 1 << 1;
/// Its end tag may be left out.
pub const IMPLIED: u8 = 1 << 2;
/// Its start tag ends an open `svg`.
pub const ENDS_SVG: u8 = 1 << 3;
/// It belongs to the form that is open.
pub const CONTROL: u8 = 1 << 4;
/// A browser starts a new line or cell at its edges.
pub const BLOCK: u8 = 1 << 5;

macro_rules! tags {
    ($($sets:expr => $($tag:ident $name:literal)+;)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Tag {
            Other,
            $($($tag,)+)+
        }

        const TAGS: &[(Tag, &str, u8)] = &[(Tag::Other, "", 0), $($((Tag::$tag, $name, $sets),)+)+];
    };
}

tags! {
    0 => A "a" Font "font" Image "image" Keygen "keygen" Math "math" Search "search" Svg "svg";
    BLOCK => Dialog "dialog" Legend "legend";
    BLOCK | IMPLIED => Optgroup "optgroup" Opt "option";
    CONTROL => Output "output";
    IMPLIED => Rb "rb" Rp "rp" Rt "rt" Rtc "rtc";
    ENDS_SVG => B "b" Big "big" Code "code" Em "em" I "i" Nobr "nobr" Ruby "ruby" S "s" Small "small" Span "span"
        Strike "strike" Strong "strong" Sub "sub" Sup "sup" Tt "tt" U "u" Var "var";
    SPECIAL => Area "area" Base "base" Basefont "basefont" Bgsound "bgsound" Col "col" Colgroup "colgroup" Dir "dir"
        Frame "frame" Frameset "frameset" Iframe "iframe" Isindex "isindex" Link "link" Noembed "noembed"
        Noframes "noframes" Noscript "noscript" Param "param" Plaintext "plaintext" Script "script" Source "source"
        Style "style" Track "track" Wbr "wbr" Xmp "xmp";
    SPECIAL | BLOCK => Address "address" Article "article" Aside "aside" Details "details" Figcaption "figcaption"
        Figure "figure" Footer "footer" Form "form" Header "header" Hgroup "hgroup" Main "main" Nav "nav"
        Section "section" Summary "summary" Tbody "tbody" Tfoot "tfoot" Thead "thead" Title "title" Tr "tr";
    SPECIAL | BLOCK | CONTROL => Fieldset "fieldset";
    SPECIAL | BLOCK | ENDS_SVG => Blockquote "blockquote" Body "body" Br "br" Center "center" Div "div" Dl "dl"
        H1 "h1" H2 "h2" H3 "h3" H4 "h4" H5 "h5" H6 "h6" Hr "hr" Menu "menu" Ol "ol" Pre "pre" Ul "ul";
    SPECIAL | BLOCK | ENDS_SVG | IMPLIED => Dd "dd" Dt "dt" Li "li" P "p";
    SPECIAL | CONTROL => Button "button" Input "input" Textarea "textarea";
    SPECIAL | CONTROL | ENDS_SVG => Img "img";
    SPECIAL | ENDS_SVG => Embed "embed" Head "head" Listing "listing" Meta "meta";
    SPECIAL | SCOPE => Applet "applet" Html "html" Marquee "marquee" Template "template";
    SPECIAL | SCOPE | BLOCK => Caption "caption" Td "td" Th "th";
    SPECIAL | SCOPE | BLOCK | ENDS_SVG => Table "table";
    SPECIAL | SCOPE | CONTROL => Object "object" Select "select";
}

/// A hash table of each name's first eight bytes, which tell them all apart.
static SLOTS: [(u64, Tag); 512] = {
    let (mut slots, mut place) = ([(0, Tag::Other); _], 1);
    while place < TAGS.len() {
        let (tag, name, _) = TAGS[place];
        let mut slot = slot_of(key_of(name.as_bytes()));
        while slots[slot].0 != 0 {
            slot = (slot + 1) % slots.len();
        }
        slots[slot] = (key_of(name.as_bytes()), tag);
        place += 1;
    }
    slots
};

/// For each tag with a name under eight bytes: that name with a `>` after it, as a key, and the name's length.
static CLOSERS: [Option<(u64, usize)>; TAGS.len()] = {
    let (mut closers, mut place) = ([None; TAGS.len()], 0);
    while place < TAGS.len() {
        if let name @ [_, ..] = TAGS[place].1.as_bytes()
            && name.len() < 8
        {
            closers[place] = Some((key_of(name) | (b'>' as u64) << (8 * name.len()), name.len()));
        }
        place += 1;
    }
    closers
};

const fn key_of(name: &[u8]) -> u64 {
    let (mut key, mut place) = (0, 0);
    while place < name.len() && place < 8 {
        key |= (name[place] as u64) << (8 * place);
        place += 1;
    }
    key
}

const fn slot_of(key: u64) -> usize {
    (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 55) as usize
}

impl Tag {
    pub fn of(name: &[u8]) -> Self {
        Some(Self::of_key(key_of(name))).filter(|tag| tag.name().as_bytes() == name).unwrap_or(Self::Other)
    }

    /// The tag whose name opens with these bytes, read as a little-endian number. Under eight are the whole name.
    #[inline]
    pub fn of_key(key: u64) -> Self {
        let mut slot = slot_of(key);
        loop {
            match SLOTS[slot] {
                (found, tag) if found == key || found == 0 => return tag,
                _ => slot = (slot + 1) % SLOTS.len(),
            }
        }
    }

    #[inline]
    pub fn closer(self) -> Option<(u64, usize)> {
        CLOSERS[self as usize]
    }

    pub fn name(self) -> &'static str {
        TAGS[self as usize].1
    }

    pub fn sets(self) -> u8 {
        TAGS[self as usize].2
    }

    pub fn is(self, set: u8) -> bool {
        self.sets() & set != 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_finds_its_own_tag_and_no_longer_name_does() {
        for (tag, name, _) in TAGS {
            assert_eq!(Tag::of(name.as_bytes()), *tag);
            assert_eq!(Tag::of(format!("{name}-x").as_bytes()), Tag::Other);
            assert_eq!(Tag::of(format!("{name}\0").as_bytes()), Tag::Other);
        }
    }
}
