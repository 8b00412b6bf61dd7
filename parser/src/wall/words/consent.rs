//! What consent walls say.

use super::Phrases;

#[rustfmt::skip]
pub static HEADLINES: Phrases = Phrases::new(&[
    "before you continue|we value your privacy|we care about your privacy|we respect your privacy",
    "your privacy choices|your privacy matters|cookie consent|consent required|we use cookies|site uses cookies",
    "we need your consent|privacy gate|cookie wall|cookiewall|age verification|verify your age|confirm your age",
    "are you over 18|are you 18",
    "bevor sie zu|bevor sie fortfahren|bevor du zu|wir verwenden cookies|ihre privatsphäre|ihre zustimmung",
    "voordat je verdergaat|voordat je doorgaat|wij gebruiken cookies|avant de continuer|avant d'accéder à",
    "nous utilisons des cookies|votre vie privée|antes de continuar|antes de ir a|usamos cookies|utilizamos cookies",
    "prima di continuare|utilizziamo i cookie",
    "innan du fortsätter|før du fortsætter|før du fortsetter|ennen kuin jatkat|zanim przejdziesz",
    "než budete pokračovat|mielőtt továbblépne|înainte de a continua|devam etmeden önce|πριν συνεχίσετε",
    "прежде чем перейти|прежде чем продолжить|перш ніж перейти",
    "在继续之前|続行する前に|계속하기 전에|sebelum melanjutkan|trước khi bạn tiếp tục|قبل المتابعة",
]);

#[rustfmt::skip]
pub static TOPIC: Phrases = Phrases::new(&[
    "cookie|consent|privacy|personal data|personalised|personalized|tracking|our partners|datenschutz|einwilligung",
    "zustimm|personalisier|toestemming|données personnelles|confidentialité|privacidad|consenso|samtycke|samtykke",
    "kakor|eväste|ciastecz|prywatnoś|souhlas|sütik|çerez|απορρήτ|куки|согласи|конфиденциальн",
    "隐私|隱私|クッキー|プライバシー|쿠키|개인정보|คุกกี้|ملفات تعريف الارتباط|עוגיות",
]);

/// What the button says.
#[rustfmt::skip]
pub static ANSWERS: Phrases = Phrases::new(&[
    "accept|agree|allow all|allow cookies|i consent|reject all|i am over|i am 18|akzeptieren|zustimmen|stimme zu",
    "einverstanden|akkoord|j'accepte|aceptar|acepto|aceitar|aceito|concordo|accett|godkänn|godta|hyväksy|akceptuj",
    "zgadzam|přijmout|souhlasím|prijať|elfogad|kabul|αποδοχή|принять|согласен|прийняти|приемам",
    "同意|接受|동의|수락|setuju|terima semua|chấp nhận|ยอมรับ|قبول|أوافق|מסכים|स्वीकार",
]);
