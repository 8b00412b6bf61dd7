//! What walls say, in lower case. "Too many requests" and "unavailable" are not here: those are failures
//! that pass, and their status says so.

/// Words that address the visitor as a suspect, wherever they stand.
#[rustfmt::skip]
const PHRASES: &[&str] = &[
    // English
    "verify you are human", "verify you are a human", "verifying you are human", "verify you're human",
    "verify you're a human", "verify that you are human", "verify that you are a human", "confirm you are human",
    "confirm you are a human", "confirm you're human", "confirm that you are human", "confirm that you're human",
    "prove you are human", "prove you're human", "prove that you are human", "are you a robot", "are you not a robot",
    "are you a human", "you are not a robot", "you're not a robot", "you are not a bot", "you're not a bot",
    "think you were a bot", "checking your browser", "verifying your browser", "checking if the site connection",
    "unusual traffic", "automated queries", "complete the security check", "enable javascript and cookies to continue",
    "type the characters you see", "enter the characters you see", "you have been blocked", "banned your ip",
    "your ip address has been blocked", "your ip has been blocked", "your request has been blocked",
    "access to this page has been denied", "you don't have permission to access \"http",
    "the requested url was rejected", "incapsula incident id",
    // German, Dutch
    "dass sie ein mensch sind", "ob sie ein mensch sind", "kein roboter sind", "sind sie ein roboter",
    "ungewöhnlichen datenverkehr", "browser wird überprüft", "dat u een mens bent", "geen robot bent",
    // French, Spanish, Portuguese, Italian
    "que vous êtes humain", "que vous êtes un humain", "n'êtes pas un robot", "êtes-vous un robot",
    "vérification de votre navigateur", "trafic exceptionnel", "trafic inhabituel",
    "que eres humano", "que usted es un ser humano", "no eres un robot", "tráfico inusual", "comprobando tu navegador",
    "que você é humano", "se você é humano", "não é um robô", "tráfego incomum", "verificando seu navegador",
    "di essere un essere umano", "non sei un robot", "traffico insolito",
    // Polish, Turkish, Russian
    "że jesteś człowiekiem", "nie jesteś robotem", "robot olmadığınızı", "insan olduğunuzu doğrula",
    "вы не робот", "что вы человек", "проверка браузера", "подозрительный трафик",
    // Chinese, Japanese, Korean
    "安全验证", "人机验证", "确认您是真人", "访问过于频繁", "异常流量", "安全驗證",
    "ロボットではないこと", "人間であることを確認", "通常と異なるトラフィック", "로봇이 아님을", "사람인지 확인",
];

/// Words too common for running text, which count only as a whole title or heading.
#[rustfmt::skip]
const HEADLINES: &[&str] = &[
    "just a moment", "one moment, please", "attention required", "access denied", "access blocked", "request blocked",
    "request rejected", "robot check", "bot check", "bot verification", "human verification", "robot or human",
    "are you human", "security checkpoint", "vercel security checkpoint", "client challenge", "ddos-guard",
    "pardon our interruption", "nur einen moment", "einen moment bitte", "zugriff verweigert", "even geduld",
    "un instant", "accès refusé", "un momento", "acceso denegado", "um momento", "acesso negado", "ci siamo quasi",
    "accesso negato", "cierpliwości", "один момент", "доступ запрещен", "доступ запрещён", "доступ ограничен",
    "请稍候", "访问被拒绝", "しばらくお待ちください", "잠시만 기다리십시오",
];

pub fn find(prose: &str) -> Option<&'static str> {
    let prose = fold(prose);
    PHRASES.iter().copied().find(|phrase| prose.contains(phrase))
}

/// A site's name often stands before or after the words, behind a bar or a dash.
pub fn is_wall_headline(headline: &str) -> bool {
    let headline = fold(headline);
    let mut parts = headline.split(['|', '–', '—', '·']).flat_map(|part| part.split(" - "));
    parts.any(|part| HEADLINES.contains(&part.trim_matches(|c: char| !c.is_alphanumeric())))
}

fn fold(text: &str) -> String {
    text.to_lowercase().replace('’', "'")
}
