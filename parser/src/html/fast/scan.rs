//! Finding the next byte that matters, many at a time. Most runs in markup are too short to repay a call to memchr.
//!
//! The text has no NUL, so one stands for its end.

use wide::bytemuck::cast;
use wide::i8x16;

#[derive(Clone, Copy)]
pub struct Bytes<'a>(pub &'a [u8]);

impl Bytes<'_> {
    #[inline]
    pub fn at(self, place: usize) -> u8 {
        self.0.get(place).copied().unwrap_or(0)
    }

    /// Eight bytes as a little-endian number.
    #[inline]
    pub fn word(self, from: usize) -> u64 {
        match self.0.get(from..).and_then(<[u8]>::first_chunk) {
            Some(bytes) => u64::from_le_bytes(*bytes),
            None => self.last_word(from),
        }
    }

    #[cold]
    fn last_word(self, from: usize) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|place| self.at(from + place)))
    }

    /// One to eight bytes as a little-endian number.
    #[inline]
    pub fn key(self, from: usize, length: usize) -> u64 {
        self.word(from) & (u64::MAX >> (64 - 8 * length))
    }

    #[inline(always)]
    fn find<const N: usize>(self, mut from: usize, stops: impl Fn(i8x16) -> i8x16) -> usize {
        let among = |window: &[u8; N]| {
            let mut found = 0;
            for (place, bytes) in window.as_chunks::<16>().0.iter().enumerate() {
                found |= stops(cast(*bytes)).to_bitmask() << (16 * place);
            }
            found
        };
        while let Some(window) = self.0.get(from..).and_then(<[u8]>::first_chunk) {
            match among(window) {
                0 => from += N,
                found => return from + found.trailing_zeros() as usize,
            }
        }
        (from + among(&self.last_window(from)).trailing_zeros() as usize).min(self.0.len())
    }

    #[cold]
    fn last_window<const N: usize>(self, from: usize) -> [u8; N] {
        std::array::from_fn(|place| self.at(from + place))
    }

    /// The next `wanted` or `&`, else the end.
    #[inline]
    pub fn find_or_ampersand(self, from: usize, wanted: u8) -> usize {
        self.find::<32>(from, |bytes| bytes.simd_eq(splat(wanted)) | bytes.simd_eq(splat(b'&')))
    }

    /// Passes lower-case letters and hyphens, of which most names are made.
    #[inline]
    pub fn skip_plain_name(self, from: usize) -> usize {
        self.find::<16>(from, |bytes| bytes.simd_lt(splat(b'a')) & !bytes.simd_eq(splat(b'-')))
    }

    #[inline]
    pub fn skip(self, mut from: usize, is_passed: impl Fn(u8) -> bool) -> usize {
        while self.0.get(from).is_some_and(|byte| is_passed(*byte)) {
            from += 1;
        }
        from
    }

    /// The next `wanted`, where it may be far.
    pub fn find_far(self, from: usize, wanted: u8) -> Option<usize> {
        memchr::memchr(wanted, self.0.get(from..)?).map(|found| from + found)
    }

    /// Whether `lower_case` stands here, in any case.
    pub fn has(self, from: usize, lower_case: &str) -> bool {
        self.0.get(from..from + lower_case.len()).is_some_and(|here| here.eq_ignore_ascii_case(lower_case.as_bytes()))
    }
}

#[inline]
fn splat(byte: u8) -> i8x16 {
    i8x16::splat(byte.cast_signed())
}

#[inline]
pub fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace()
}

#[inline]
pub fn ends_a_name(byte: u8) -> bool {
    is_space(byte) || matches!(byte, b'/' | b'>')
}
