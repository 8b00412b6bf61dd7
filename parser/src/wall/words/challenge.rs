//! What captchas, bot checks and refusals say.

use super::{Names, Phrases};

/// Words that address the visitor as a suspect, wherever they stand.
#[rustfmt::skip]
pub static DEMANDS: Phrases = Phrases::new(&[
    "verify you are human|verify you are a human|verifying you are human|verify you're human|verify you're a human",
    "that you are human|that you are a human|that you're human|that you're a human|confirm you are human",
    "confirm you are a human|confirm you're human|confirm you're a human|prove you are human|prove you're human",
    "prove your humanity|know you're human|sure you're human|sure you are human|you are a real person",
    "you're a real person|are you a robot|are you not a robot|are you a human|you are not a robot|you're not a robot",
    "you are not a bot|you're not a bot|you aren't a robot|think you were a bot|think you are a bot|made by a human",
    "checking your browser|verifying your browser|checking if the site connection|your request is being verified",
    "unusual traffic|unusual activity from your|suspicious activity from your|automated queries",
    "complete the security check|complete the captcha|solve the captcha|solve this captcha|solve the challenge below",
    "complete the following challenge|enable javascript and cookies to continue|enable js and disable any ad blocker",
    "type the characters you see|enter the characters you see|press hold to confirm|slide to verify",
    "slide to complete the puzzle|you are now in line|your estimated wait time",
    "dass sie ein mensch sind|ob sie ein mensch sind|dass du ein mensch bist|kein roboter sind|kein roboter bist",
    "sind sie ein roboter|ungewöhnlichen datenverkehr|browser wird überprüft|geben sie die zeichen unten ein",
    "dat u een mens bent|dat je een mens bent|geen robot bent|ongebruikelijk verkeer",
    "que vous êtes humain|que vous êtes un humain|n'êtes pas un robot|êtes vous un robot",
    "vérification de votre navigateur|trafic exceptionnel|trafic inhabituel",
    "que eres humano|que eres un ser humano|que usted es un ser humano|no eres un robot|no es un robot",
    "tráfico inusual|comprobando tu navegador",
    "que você é humano|se você é humano|não é um robô|tráfego incomum|verificando seu navegador",
    "di essere un essere umano|che sei umano|non sei un robot|non essere un robot|traffico insolito",
    "att du är en människa|inte är en robot|at du er et menneske|ikke er en robot|et ole robotti|että olet ihminen",
    "że jesteś człowiekiem|nie jesteś robotem|nejste robot|že jste člověk|nie ste robot|hogy nem robot|nu ești robot",
    "nu sunteți robot",
    "robot olmadığınızı|insan olduğunuzu doğrula|δεν είστε ρομπότ|ότι είστε άνθρωπος",
    "вы не робот|что вы человек|а не робот|проверка браузера|проверяем ваш браузер|подозрительный трафик|ви не робот",
    "що ви людина|не сте робот",
    "لست روبوت|أنك إنسان|ربات نیستید|שאתה לא רובוט|שאינך רובוט|रोबोट नहीं हैं",
    "anda bukan robot|anda adalah manusia|bạn không phải là robot|bạn là con người|คุณไม่ใช่หุ่นยนต์|คุณเป็นมนุษย์",
    "安全验证|人机验证|确认您是真人|访问过于频繁|异常流量|拖动滑块|完成验证后|安全驗證|您不是機器人",
    "ロボットではないこと|ロボットでないこと|人間であることを確認|通常と異なるトラフィック|로봇이 아님을",
    "사람인지 확인",
]);

#[rustfmt::skip]
pub static REFUSALS: Phrases = Phrases::new(&[
    "you have been blocked|you've been blocked|banned your ip|your ip address has been blocked",
    "your ip has been blocked|your ip has been banned|your ip address has been banned|your request has been blocked",
    "your request was blocked|this request was blocked|your access to this site has been limited",
    "access to this page has been denied|you don't have permission to access|the requested url was rejected",
    "incapsula incident id|undeclared automated tool|to discuss automated access",
    "site is not available in your country|website is unavailable in your|site is not available in your region",
    "unavailable in most european countries",
    "ihre ip adresse wurde gesperrt|sie wurden blockiert|vous avez été bloqué|has sido bloqueado|você foi bloqueado",
    "sei stato bloccato",
    "ваш ip адрес заблокирован|доступ с вашего ip|您的ip已被|您的请求已被拦截|アクセスが拒否されました",
    "접근이 차단되었습니다",
]);

/// Words too common for running text, which count only as a whole title or heading.
#[rustfmt::skip]
pub static HEADLINES: Names = Names::new(&[
    "just a moment|one moment please|attention required|robot check|bot check|bot verification|human verification",
    "robot or human|are you human|are you a robot|security check|security checkpoint|security verification",
    "vercel security checkpoint|verification required|client challenge|challenge validation|captcha challenge",
    "captcha verification|captcha required|ddos guard|pardon our interruption|checking your browser",
    "nur einen moment|einen moment bitte|sicherheitsüberprüfung|even geduld|un instant|vérification de sécurité",
    "un momento|verificación de seguridad|um momento|verificação de segurança|ci siamo quasi|cierpliwości|okamžik",
    "bir dakika lütfen|один момент|проверка безопасности|трохи зачекайте",
    "请稍候|請稍候|验证中心|しばらくお待ちください|잠시만 기다리십시오|tunggu sebentar|chờ một chút|รอสักครู่|لحظة",
]);

#[rustfmt::skip]
pub static REFUSAL_HEADLINES: Names = Names::new(&[
    "access denied|access blocked|access forbidden|access restricted|request blocked|request rejected|request denied",
    "the request could not be satisfied|ip blocked|web page blocked|unavailable for legal reasons",
    "zugriff verweigert|toegang geweigerd|accès refusé|accès interdit|acceso denegado|acesso negado|accesso negato",
    "åtkomst nekad|adgang nægtet|ingen tilgang|pääsy estetty|odmowa dostępu|přístup odepřen|hozzáférés megtagadva",
    "acces interzis|erişim engellendi|erişim reddedildi",
    "доступ запрещен|доступ ограничен|доступ заборонено|访问被拒绝|拒绝访问|禁止访问|アクセス拒否|접근 거부",
    "akses ditolak|truy cập bị từ chối|تم رفض الوصول|הגישה נדחתה",
]);
