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
    "i am human|i'm not a robot|i am not a robot|think that you are a bot|are you a bot|verify your browser",
    "we check your browser|enter the code shown|enter the text in the image|enter the code from the image",
    "type the code shown|placed in a queue|you are in the queue|you are now in the queue|ich bin kein roboter",
    "kein bot sind|kein bot bist|je ne suis pas un robot|no soy un robot|não sou um robô|non sono un robot",
    "nesate robotas|neesat robots|ei ole robot|niste robot|nisi robot|нисте робот|не сте бот|nuk jeni robot",
    "ekki vélmenni|ets humà|no ets un robot|robot olmadığınız|robot emasligingiz|робот емес|я не робот|вы не бот",
    "що ви не бот|hindi ka robot|wewe si roboti|রোবট নন|روبوٹ نہیں|ரோபோ அல்ல|არ ხართ რობოტი|ռոբոտ չեք",
    "لست برنامج روبوت|אני לא רובוט|请输入验证码|請輸入驗證碼|请进行验证|请完成验证|正在进行安全检测",
    "正在检查您的浏览器|不是机器人|私はロボットではありません|보안 확인을 완료|로봇이 아닙니다|자동입력 방지",
    "unusual activity has been detected|detected unusual activity|you are using an automated|detected automated",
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
    "generated by mod security|access denied error code|not available in your region|not available in your country",
    "access cannot be granted|unavailable due to legal reasons|アクセスが制限されて|アクセスを制限して",
    "アクセスがブロック|비정상적인 접근|접근이 제한|访问被拦截|访问受限|已被网站管理员设置拦截",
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
    "bot detected|browser verification|verifying",
    "establishing a secure connection|sicherheitsabfrage|sicherheitscheck|beveiligingscontrole",
    "controllo di sicurezza|güvenlik kontrolü|访问验证|보안 확인",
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
    "request unsuccessful|not acceptable|you are blocked|zugriff blockiert|zugriff gesperrt|accès bloqué",
    "acceso bloqueado|acesso bloqueado|accesso bloccato|dostęp zabroniony|dostęp zablokowany|přístup zablokován",
    "prístup zamietnutý|pristup odbijen|dostop zavrnjen|prieiga uždrausta|piekļuve liegta|juurdepääs keelatud",
    "доступ заблокирован|достъпът е отказан|δεν επιτρέπεται η πρόσβαση|دسترسی غیرمجاز",
]);

/// The visitor's means of coming. With one of `SUSPICIONS` in the same line, it is a refusal however it is worded.
#[rustfmt::skip]
pub static VISITOR: Phrases = Phrases::new(&[
    "your ip|your request|your access|your browser|your network|your connection|your activity|your traffic|ihre ip",
    "deine ip|ihr zugriff|ihre anfrage|uw ip|je ip|votre ip|votre adresse ip|votre accès|votre requête|tu ip|su ip",
    "tu dirección ip|su dirección ip|seu ip|seu endereço ip|seu acesso|tuo ip|tuo indirizzo ip|din ip|twój adres ip",
    "twoje ip|vaše ip|vaša ip|jūsų ip|teie ip|ip címe|ip adresiniz|ваш ip|вашего ip|ваша ip|ваш запрос|вашей сети",
    "您的ip|您的访问|您的请求|你的ip|ip anda|ip của bạn",
    "your device|your computer|ihrem netzwerk|uw netwerk|votre réseau|sua rede|tua rete|twojej sieci|cihazınız|ağınız",
    "вашего устройства|您的网络",
]);

/// What a site holds against a visitor, or does about it.
#[rustfmt::skip]
pub static SUSPICIONS: Phrases = Phrases::new(&[
    "been blocked|is blocked|was blocked|temporarily blocked|banned|been flagged",
    "automated|suspicious|is being checked|is being verified|secure before|gesperrt|blockiert|geblokkeerd|bloqué",
    "bloquead|bloccat|blockerad|blokeret|blokkert|zablok|blokiran|užblok|blokeeri|letilt|engellen|заблок|подозрительн",
    "автоматическ|封禁|拦截|异常|diblokir|bị chặn",
    "automatisiert|verdächtig|automatisé|suspect|automatizad|sospech|suspeit|sospett|podejrzan|olağan dışı|şüpheli",
]);
