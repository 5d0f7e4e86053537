"""Words that strangers write alike, and which therefore say little about who copied whom."""

# Greetings, thanks and condolences.
PLEASANTRIES = """
good great nice lovely wonderful beautiful amazing awesome blessed happy merry sweet dear best very much many
morning afternoon evening night day today weekend week year birthday christmas holiday holidays easter thanksgiving
monday tuesday wednesday thursday friday saturday sunday hello everyone everybody friend friends family families
have hope hoping wish wishes wishing enjoy welcome thank thanks congratulations congrats please sorry love loved ones
follow following followers sharing support thoughts prayers praying pray heart hearts goes go out condolences peace rest
bless safe stay victims affected effected those their your with are
buenos buenas días tardes noches feliz cumpleaños navidad todos gracias muchas amigos tengan excelente día saludos
bonjour bonne bonsoir journée année joyeux anniversaire merci beaucoup tous monde
guten morgen abend schönen frohe neues jahr danke vielen dank alles gute geburtstag zusammen allen wünsche euch tag
bom boa noite obrigado obrigada parabéns aniversário buongiorno buona grazie tutti auguri
доброе добрый доброго утро утра день дня вечер всем друзья спасибо большое хорошего
спокойной ночи новым годом днем рождения
صباح مساء الخير السلام عليكم ورحمة الله وبركاته شكرا عام وأنتم بخير
नमस्ते सुप्रभात धन्यवाद शुभकामनाएं हार्दिक बधाई
selamat pagi siang malam semua semuanya semoga hari harimu menyenangkan terima kasih
günaydın herkese teşekkürler
祝大家新年快乐 早上好 晚安 谢 生日 节 万事如意 おはようございます ありがとう 身体健康 恭喜发财
今日もよろしくお願いします ありがとうございます こんにちは お疲れ様です おやすみなさい 皆さん
안녕하세요 여러분 감사합니다 좋은 아침입니다 하루 되세요 สวัสดีตอนเช้าครับ ค่ะ ทุกคน ขอบคุณมาก
"""

# What is put before any headline.
LABELS = """
breaking news urgent alert update updated updates developing exclusive watch video live report reports reported flash
última último urgente noticias noticia alerta dernière eilmeldung nachrichten ultim'ora notizie dakika terkini
срочно новости видео молния терміново عاجل فوری ब्रेकिंग
"""

# What any emergency is reported with.
STOCK_NEWS = """
state emergency declared declares police officer officers suspect suspects arrested arrest custody shooting shooter
shots fired active reported multiple several people person dead death deaths toll killed injured injuries casualties
missing explosion attack fire crash accident earthquake evacuated evacuation evacuations ordered lockdown warning
issued scene investigating investigation underway officials confirmed confirm responding major massive found rises
estado emergencia emergência declarado declara declaran decreta policía polícia muertos mortos heridos feridos tiroteo
état d'urgence déclaré décrété morts blessés fusillade ausnahmezustand notstand ausgerufen polizei tote verletzte
режим чрезвычайной ситуации чрезвычайное положение объявлен объявлено введен полиция погибли пострадали взрыв пожар
"""

# The small talk and the complaints of every day.
EVERYDAY = """
about absolutely actually after again ago all almost already also always and another any anybody anymore anyone
anything around away back bad because been before being believe better both but can cant come comes coming could
couldnt damn days did didnt does doesnt doing done dont down else enough even ever every everything feel feeling feels
few finally first for from fuck fucking get gets getting give going gonna got gotta guys had haha has hate havent
having hear heard hearing her here him his home hour hours how ill im into isnt its ive just keep know last later left
let life like literally little lmao lmfao lol long look looking looks lot made make makes making maybe minute minutes
mins months more most myself need needs never next nobody not nothing now off omg once one only other our over people
pretty really right said same say says see seen seriously she shit should sick since some somebody someone something
soon still stop such sure take takes talking tell than that thats the them then there theres these they theyre thing
things think this though three through time times tired told tomorrow tonight too totally tried try trying twice two
until use wait waited waiting wanna want wanted was wasnt watching way weeks well went were what whats when where which
while who why will without wont work would yeah years yesterday yet you youre
account agent answer awful call called calling calls cancelled canceled company customer customers delay delayed
disappointed email experience experienced flight frustrated help hold horrible issue late lost order phone problem
refund response ridiculous rude service speak stuck terrible unacceptable working worse worst
ahora algo alguien antes aquí cada como cuando desde después donde esta estar este esto estoy hace hacer hasta hora
horas
llevo nada nadie nunca otra para pero porque puedo quiero siempre sobre tengo tiene todavía todo esperando peor
servicio
agora ainda depois estou isso mais mesmo muito ninguém quando quero sempre tenho tudo você atendimento pior serviço
alors après aussi avec bien c'est cette comme dans depuis encore fait heure heures j'ai jamais mais même personne plus
pour
quand rien suis toujours tout très trop vous vraiment client pire
aber auch dass diese eine einen einfach habe haben heute immer jetzt kann keine mehr mich nicht noch schon sehr seit
sich sind stunde stunden warte wenn wieder wird wirklich kundenservice
adesso anche ancora come essere fatto molto niente perché più quando questa questo sono tutto
больше будет было быть вообще даже если есть когда меня может никогда никто ничего опять очень почему просто сегодня
сейчас теперь только тоже уже часа чтобы этого этот
"""

# What apps report of their users.
FROM_APPS = """
followers follower unfollowers unfollower followed unfollowed retweets mentions stats checked checkin check-in badge
unlocked earned achievement achievements score scored highscore points level coins gold collected harvested completed
quest streak wordle puzzle ran run walked walking cycled cycling running workout steps km miles calories listening
nowplaying playlist others humidity barometer temperature temp hpa mph
mayor ousted seguidores puntos nivel puntuación pontos nível abonnés niveau punkte подписчиков уровень уровня очков
"""
