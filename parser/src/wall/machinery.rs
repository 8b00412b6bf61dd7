//! The parts that vendors' challenge pages are built from.
//!
//! The same vendors put passive scripts on real pages, so a part belongs in `CHALLENGES` only if it is served
//! in place of the page and never with it.

use super::survey::Survey;
use super::zone::Zone;

enum Part {
    Id(&'static str),
    Class(&'static str),
    /// In the address that an element of this name loads or submits to.
    Address(&'static str, &'static str),
    /// In an inline script.
    Code(&'static str),
}

use Part::{Address, Class, Code, Id};

const CHALLENGES: &[(&str, Part)] = &[
    ("Akamai", Id("sec-if-cpt-container")),
    ("Akamai", Id("sec-cpt-if")),
    ("Akamai", Code("/_sec/verify?provider=interstitial")),
    ("Alibaba", Code("_____tmd_____/punish")),
    ("Anubis", Id("anubis_challenge")),
    ("Anubis", Address("img", "/.within.website/x/cmd/anubis/")),
    ("AWS WAF", Code("window.gokuProps")),
    ("Bunny", Address("script", "/shield-challenge.js")),
    ("Cloudflare", Code("_cf_chl_opt")),
    ("Cloudflare", Id("cf-challenge-running")),
    ("Cloudflare", Class("cf-browser-verification")),
    ("Cloudflare", Address("form", "/cdn-cgi/l/chk_")),
    ("Cloudflare", Address("form", "__cf_chl_captcha_tk__")),
    ("Cloudflare", Address("form", "__cf_chl_jschl_tk__")),
    ("Cloudflare", Address("script", "/orchestrate/chl_page/")),
    ("Cloudflare", Address("script", "/orchestrate/managed/")),
    ("Cloudflare", Address("script", "/orchestrate/jsch/")),
    ("DataDome", Address("script", "captcha-delivery.com/")),
    ("DataDome", Address("iframe", "captcha-delivery.com/")),
    ("DDoS-Guard", Address("script", "/ddos-guard/js-challenge/")),
    ("Distil", Id("distilCaptchaForm")),
    ("Distil", Address("meta", "/distil_r_")),
    ("Imperva", Address("iframe", "/_Incapsula_Resource")),
    ("PerimeterX", Id("px-captcha")),
    ("Radware", Address("form", "validate.perfdrive.com")),
    ("SafeLine", Address("script", "/.safeline/challenge/")),
    ("SiteGround", Address("meta", "/.well-known/sgcaptcha/")),
    ("Sucuri", Code("sucuri_cloudproxy_js")),
];

/// Scripts that ride on real pages too, and are a challenge only when they come with nothing else.
const SENSORS: &[(&str, Part)] = &[
    ("AWS WAF", Address("script", ".awswaf.com/")),
    ("Cloudflare", Address("script", "challenges.cloudflare.com/")),
    ("F5", Address("script", "/TSPD/")),
    ("Fastly", Address("script", "/_fs-ch-")),
    ("PerimeterX", Code("window._pxAppId")),
    ("Qrator", Address("script", "/__qrator/")),
    ("Reblaze", Code("window.rbzns")),
    ("F5", Code("window[\"bobcmn\"]")),
    ("Imperva", Code("/_Incapsula_Resource")),
    ("Imperva", Address("script", "/_Incapsula_Resource")),
    ("Kasada", Code("window.KPSDK")),
];

pub fn challenger(survey: &Survey) -> Option<&'static str> {
    vendor(CHALLENGES, survey)
}

pub fn sensor(survey: &Survey) -> Option<&'static str> {
    vendor(SENSORS, survey)
}

fn vendor(parts: &[(&'static str, Part)], survey: &Survey) -> Option<&'static str> {
    let is_dormant = survey.sells();
    survey.elements.iter().filter(|(_, zone)| *zone != Zone::Hidden || !is_dormant).find_map(|(element, _)| {
        let (name, id, classes) = (element.name(), element.attr("id"), element.attr("class").unwrap_or_default());
        let address = || ["src", "action", "content"].iter().find_map(|name| element.attr(name));
        let is_here = |part: &Part| match *part {
            Id(wanted) => id == Some(wanted),
            Class(wanted) => classes.split_ascii_whitespace().any(|class| class == wanted),
            Address(of, wanted) => name == of && address().is_some_and(|address| address.contains(wanted)),
            // A data block may quote anything.
            Code(wanted) => {
                name == "script"
                    && !element.attr("type").is_some_and(|kind| kind.contains("json"))
                    && element.code().contains(wanted)
            }
        };
        parts.iter().find(|(_, part)| is_here(part)).map(|(vendor, _)| *vendor)
    })
}
