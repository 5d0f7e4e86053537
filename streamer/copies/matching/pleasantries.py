"""The vocabulary of greetings, thanks and condolences. Strangers write these alike, so they count for little."""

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
