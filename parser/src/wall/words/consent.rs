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
    "cookie settings|cookie preferences",
]);

#[rustfmt::skip]
pub static TOPIC: Phrases = Phrases::new(&[
    "cookie|consent|privacy|personal data|personalised|personalized|tracking|our partners|datenschutz|einwilligung",
    "zustimm|personalisier|toestemming|données personnelles|confidentialité|privacidad|consenso|samtycke|samtykke",
    "kakor|eväste|ciastecz|prywatnoś|souhlas|sütik|çerez|απορρήτ|куки|согласи|конфиденциальн",
    "隐私|隱私|クッキー|プライバシー|쿠키|개인정보|คุกกี้|ملفات تعريف الارتباط|עוגיות",
    "slapuk|privatum|küpsis|sīkdat|kolačić|privatnost|piškot|бисквитк|kuki|adatvéd|confidențial",
    "informasjonskaps",
]);

/// What the button says.
#[rustfmt::skip]
pub static ANSWERS: Phrases = Phrases::new(&[
    "accept|agree|allow all|allow cookies|i consent|reject all|i am over|i am 18|akzeptieren|zustimmen|stimme zu",
    "einverstanden|akkoord|j'accepte|aceptar|acepto|aceitar|aceito|concordo|accett|godkänn|godta|hyväksy|akceptuj",
    "zgadzam|přijmout|souhlasím|prijať|elfogad|kabul|αποδοχή|принять|согласен|прийняти|приемам",
    "同意|接受|동의|수락|setuju|terima semua|chấp nhận|ยอมรับ|قبول|أوافق|מסכים|स्वीकार",
    "sutinku|nõustun|piekrītu|prihva|sprejm|súhlasím|tout accepter|autoriser|toestaan|tillåt|tillad|zezwól|погоджуюсь",
    "承諾",
]);

/// What an age gate asks.
#[rustfmt::skip]
pub static AGE: Phrases = Phrases::new(&[
    "legal drinking age|must be 18|must be 21|must be over 18|must be over 21|must be at least 18|must be at least 21",
    "are you over 18|are you over 21|are you 18|are you 21|are you at least 18|are you at least 21|verify your age",
    "confirm your age|mindestens 18 jahre|über 18 jahre|18 jaar of ouder|plus de 18 ans|l'âge légal|mayor de edad",
    "mayor de 18|maior de 18|sei maggiorenne|ukończone 18|вам есть 18|исполнилось 18|18歳以上ですか|20歳以上ですか",
    "年满18",
]);
