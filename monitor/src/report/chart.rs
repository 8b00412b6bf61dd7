//! Bar charts in SVG. Across they are in percent and down in pixels, so their text keeps its size at any width.

use std::fmt::Write;

use maud::{Markup, html};

use super::words::{Tone, tenths};

const LABELS: usize = 4;

/// One day or run.
#[derive(Default)]
pub struct Bar {
    pub value: f64,
    /// The low and high end of what is drawn behind it.
    pub band: Option<(f64, f64)>,
    /// A line across it.
    pub tick: Option<f64>,
    /// Is drawn as an outline.
    pub is_unfinished: bool,
    /// Colours it, and puts a sign above it.
    pub tone: Option<Tone>,
    /// A sign below the axis.
    pub foot: Option<&'static str>,
    /// For the axis.
    pub label: String,
    pub tip: String,
}

struct Frame {
    slots: usize,
    top: f64,
    height: f64,
}

impl Frame {
    fn across(&self, slots: f64) -> String {
        format!("{}%", (slots * 10_000.0 / self.slots.max(1) as f64).round() / 100.0)
    }

    /// Anything is at least a sliver taller than nothing.
    fn y(&self, value: f64) -> f64 {
        let length = if value > 0.0 { (value / self.top * self.height).clamp(1.5, self.height) } else { 0.0 };
        tenths(self.height - length)
    }

    /// The bars, each with its tooltip, in a space where a slot is 10 wide.
    fn bars(&self, bars: &[Bar]) -> Markup {
        let (mut bands, mut ticks) = (String::new(), String::new());
        for (bar, x) in bars.iter().zip((0..).step_by(10)) {
            if let Some((low, high)) = bar.band {
                let _ = write!(bands, "M{x} {}h10V{}h-10z", self.y(high), self.y(low));
            }
            if let Some(tick) = bar.tick {
                let _ = write!(ticks, "M{x} {}h10", self.y(tick));
            }
        }
        html! {
            svg.bars viewBox={ "0 0 " (self.slots * 10) " " (self.height) }
                height=(self.height) preserveAspectRatio="none" {
                @if !bands.is_empty() { path.band d=(bands) {} }
                @for (bar, x) in bars.iter().zip((0..).step_by(10)).filter(|(bar, _)| !bar.tip.is_empty()) {
                    g class=[bar.tone.map(Tone::class).or(bar.is_unfinished.then_some("open"))] {
                        title { (bar.tip) }
                        rect x=(x) width="10" height=(self.height) {}
                        @if bar.value > 0.0 {
                            path d={ "M" (x + 2) " " (self.y(bar.value)) "h6V" (self.height) "h-6z" } {}
                        }
                    }
                }
                @if !ticks.is_empty() { path.tick d=(ticks) {} }
            }
        }
    }

    /// Counted back from the last bar, by whole weeks where there is room for that.
    fn labels(&self, labels: &[&str], y: f64) -> Markup {
        let step = self.slots.div_ceil(LABELS).max(1);
        let step = if step > 4 { step.next_multiple_of(7) } else { step };
        // The labels between are for a wide chart.
        let every = if step.is_multiple_of(2) { step / 2 } else { step };
        html! {
            @for (back, (place, label)) in labels.iter().enumerate().rev().enumerate().step_by(every) {
                @let (anchor, shift) = if place + 1 == self.slots { ("end", 1.0) } else { ("mid", 0.5) };
                text.(anchor).between[!back.is_multiple_of(step)] x=(self.across(place as f64 + shift)) y=(y) {
                    (label)
                }
            }
        }
    }
}

/// The least even, round number that is at least `value`, so that its half is round too.
fn round_up(value: f64) -> f64 {
    let power = 10f64.powf(value.max(2.0).log10().floor());
    let steps: &[f64] =
        if power < 10.0 { &[2.0, 4.0, 6.0, 8.0] } else { &[1.0, 1.2, 1.6, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0] };
    steps.iter().map(|step| step * power).find(|top| *top >= value).unwrap_or(10.0 * power)
}

/// A chart with both axes. It has room for `slots` bars, or for all if there are more.
pub fn chart(what: &str, bars: &[Bar], slots: usize, height: f64, scale: impl Fn(f64) -> String) -> Markup {
    let highest = |bar: &Bar| bar.value.max(bar.band.map_or(0.0, |(_, high)| high)).max(bar.tick.unwrap_or(0.0));
    let frame =
        Frame { slots: slots.max(bars.len()), top: round_up(bars.iter().map(highest).fold(0.0, f64::max)), height };
    let below = height + if bars.iter().any(|bar| bar.foot.is_some()) { 27.0 } else { 16.0 };
    html! {
        div.chart { svg role="img" aria-label=(what) width="100%" height=(below + 4.0) {
            @for value in [0.0, frame.top / 2.0, frame.top] {
                line x2="100%" y1=(frame.y(value)) y2=(frame.y(value)) {}
                text.end x="-6" y=(frame.y(value) + 4.0) { @if value > 0.0 { (scale(value)) } @else { "0" } }
            }
            (frame.bars(bars))
            @for (place, bar) in bars.iter().enumerate() {
                @let x = frame.across(place as f64 + 0.5);
                @if let Some(tone) = bar.tone {
                    text.sign.(tone.class()) x=(x) y=(frame.y(bar.value) - 4.0) { (tone.sign()) }
                }
                @if let Some(foot) = bar.foot { text.sign x=(x) y=(height + 12.0) { (foot) } }
            }
            (frame.labels(&Vec::from_iter(bars.iter().map(|bar| &*bar.label)), below))
        } }
    }
}

/// Bars with no axes, of which `top` is the full height.
pub fn strip(what: &str, bars: &[Bar], top: f64) -> Markup {
    let frame = Frame { slots: bars.len(), top, height: 22.0 };
    html! {
        svg.strip role="img" aria-label=(what) width="100%" height=(frame.height) {
            line x2="100%" y1=(frame.height) y2=(frame.height) {}
            (frame.bars(bars))
        }
    }
}

/// The dates below some strips.
pub fn ends(first: &str) -> Markup {
    html! { div.ends { span { (first) } span { "today" } } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_ends_on_a_round_number_with_a_whole_half() {
        assert_eq!(
            [0.0, 1.0, 5.0, 9.0, 12.0, 2800.0, 8001.0].map(round_up),
            [2.0, 2.0, 6.0, 10.0, 12.0, 3000.0, 10_000.0]
        );
    }
}
