"""The words with which people deny what they repeat. In phrases, a final * stands for any ending."""

# Put into a passage, each of these negates it.
NEGATORS = """
not no never isnt arent wasnt werent dont doesnt didnt wont wouldnt cant cannot couldnt shouldnt hasnt havent hadnt aint
nobody none nunca jamás tampoco ningún ninguna nadie não nenhum nenhuma ninguém pas jamais aucun aucune
kein keine keinen keiner niemals nie non nessun nessuna geen nooit asla
tidak bukan belum không chưa
не нет никогда ні ніколи δεν لا لم لن ليس ليست نمی نہیں नहीं नही না নয় לא אין 不 没 未 안 못
"""

# These may come last in a clause.
LATE_NEGATORS = "nicht niet inte ikke değil değildir نیست 않"

# So may these, which stand inside a word of a script without spaces.
NEGATING_ENDINGS = "아니, ません, ではない, じゃない, ていない, しない, れない, なかった, ไม่"

# These deny wherever they stand.
DENIALS = """
hoax, debunk*, untrue, not true, isnt true, wasnt true, not real, isnt real, not correct, not accurate, never happened,
didnt happen, did not happen, fake story, fake photo*, fake pic*, fake quote, fake video, fake tweet, false report*,
false claim*, false rumo*, false info*, false story, false alarm, no evidence, no truth, misinformation,
disinformation, fact check false, photoshopped, retracted, retraction, just a rumo*, only a rumo*, dont believe this,
do not believe this, stop spreading, is fake, are fake, was fake, its fake, thats fake, is false, was false, its false,
thats false, is a lie, its a lie, thats a lie, is incorrect, is nonsense, is made up, is a myth,
never said that, deny report*, denies report*, denied report*, deny rumo*, denies rumo*,
un bulo, es bulo, desmentid*, desmiente*, no es cierto, no es verdad, es falso, es falsa, es mentira, noticia falsa,
falsa alarma, é boato, não é verdade, é falso, é mentira, notícia falsa, canular, intox, infox, démenti, cest faux,
pas vrai, fausse information, fausse nouvelle, fausse rumeur, falschmeldung, stimmt nicht, ist nicht wahr, ist falsch,
ist gelogen, widerlegt, dementiert, zeitungsente, bufala, smentit*, non è vero, notizia falsa, nepnieuws, niet waar,
klopt niet, nieprawda, to fejk, yalan haber, asılsız, doğru değil, yalanlandı, hoaks, tidak benar, berita palsu,
berita bohong, tin giả, sai sự thật, hindi totoo,
фейк*, неправда, это ложь, это вранье, не соответствует действительности, опроверг*, опровержени*,
дезинформаци*, брехня,
غير صحيح, خبر كاذب, إشاعة, اشاعة, شائعة, مفبرك*, لا صحة, شایعه, تکذیب, دروغ است, جھوٹی خبر, افواہ,
फर्जी, अफवाह, झूठी खबर, गलत खबर, सच नहीं, ভুয়া, গুজব, פייק, לא נכון,
辟谣, 谣言, 造谣, 传谣, 谣传, 假消息, 假新闻, 是假的, 太假, 不要造谣, 不要传谣, 不信谣, 不是真的, 不实, 不属实, 虚假,
别信, 勿信, 不要相信, 别相信, 骗人的, 纯属虚构,
デマです, デマだ, はデマ, フェイク, 誤報, 嘘です, 事実無根, 誤情報, 事実ではありません,
가짜뉴스, 사실이 아니, 사실이 아닙, 사실무근, 헛소문, 허위, 오보,
ข่าวปลอม, ไม่จริง, ไม่เป็นความจริง, ข่าวลือ
"""

# These deny as a clause of their own, as in "False: ..."
VERDICTS = """
false, fake, fake news, so fake, totally false, completely false, totally fake, wrong, incorrect, correction, myth,
bullshit, nonsense, bogus, fabricated, made up,
rumor, rumour, falso, falsa, mentira, mentiras, faux, mensonge, falsch, lüge, unsinn, quatsch, onzin, fałsz, kłamstwo,
yalan, bohong, palsu, ложь, вранье, враки, вброс, ψέμα, كذب, كاذب, دروغ, جھوٹ, झूठ, गलत, שקר,
假的, 假, 胡说, 扯淡, 瞎说, デマ, 嘘, ウソ, 가짜, 거짓, 거짓말, ปลอม
"""

# The same, but found by their spelling, since folding makes them common words of other languages.
SHORT_VERDICTS = "lie lies"

# These look like a negation or a denial, and are neither.
IDIOMS = """
not only, not just, no wonder, no doubt, no matter, cant believe, cant wait, no solo, nicht nur, pas seulement,
не только,
不仅, 不但, 不过, 不错, 不少, 不管, 不论, 不久, 不断, 不得不, 未来, 没想到, 华而不实
"""

# These begin a doubt, not a denial. A negator just before a denial undoes it too, as in "not a hoax".
DOUBTS = """
if, whether, si es, 若是, unless, hope, hopefully, если, 是不是, 真的假的, 是真是假, 是否, 希望, 但愿, 如果, 要是,
是假的吗, 是谣言吗, 求辟谣
"""
