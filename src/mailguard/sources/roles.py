"""What a folder is for, from its name."""

import unicodedata

from mailguard.sources.mail import Role

# The defaults of Gmail, Outlook, Apple Mail, Thunderbird and large national providers.
_NAMES = {
    Role.JUNK: """
        junk, junk mail, junk email, junk e-mail, junkmail, spam, bulk, bulk mail, spambox, spamverdacht, junk-e-mail,
        unerwünscht, courrier indésirable, indésirables, indésirable, pourriel, pourriels, correo no deseado,
        no deseado, correo basura, posta indesiderata, indesiderata, lixo eletrônico, lixo eletrónico,
        lixo electrónico, e-mail de lixo, ongewenste e-mail, ongewenst, ongewenste berichten, skräppost, skräp,
        uønsket mail, uønsket e-mail, uønsket post, uønsket e-post, søppelpost, roskaposti, wiadomości-śmieci,
        niechciane, nevyžádaná pošta, nevyžádaná, nevyžiadaná pošta, levélszemét, e-mail nedorit, gereksiz,
        gereksiz e-posta, önemsiz e-posta, istenmeyen, ανεπιθύμητα, ανεπιθύμητη αλληλογραφία, спам,
        нежелательная почта, небажана пошта, דואר זבל, ספאם, البريد العشوائي, البريد غير الهام,
        الرسائل غير المرغوب فيها, هرزنامه, स्पैम, जंक ईमेल, จดหมายขยะ, อีเมลขยะ, สแปม, thư rác, email sampah,
        垃圾邮件, 垃圾郵件, 垃圾箱, 垃圾信件, 迷惑メール, 스팸, 스팸함, 스팸메일함, 스팸편지함, 정크 메일""",
    Role.TRASH: """
        trash, bin, deleted, deleted items, deleted messages, wastebasket, papierkorb, gelöscht, gelöschte elemente,
        gelöschte objekte, corbeille, éléments supprimés, papelera, elementos eliminados, cestino, posta eliminata,
        lixeira, lixo, itens excluídos, itens eliminados, prullenbak, prullenmand, verwijderde items, papperskorg,
        papperskorgen, borttaget, borttagna objekt, papirkurv, slettet post, slettede elementer, roskakori, poistetut,
        kosz, elementy usunięte, koš, odstraněná pošta, kuka, törölt elemek, coș de gunoi, elemente șterse, çöp,
        çöp kutusu, silinmiş öğeler, κάδος απορριμμάτων, διαγραμμένα, корзина, удаленные, кошик, видалені, אשפה,
        פריטים שנמחקו, المهملات, سلة المهملات, العناصر المحذوفة, ट्रैश, ถังขยะ, thùng rác, sampah, 已删除, 已删除邮件,
        废纸篓, 废件箱, 垃圾桶, 刪除的郵件, ゴミ箱, ごみ箱, 削除済みアイテム, 휴지통, 지운 편지함""",
    Role.SENT: """
        sent, sent items, sent mail, sent messages, gesendet, gesendete elemente, gesendete objekte, envoyés,
        éléments envoyés, messages envoyés, enviados, enviadas, elementos enviados, itens enviados, e-mails enviados,
        inviata, inviati, posta inviata, verzonden, verzonden items, verzonden berichten, skickat, sendt, sendt post,
        sendte elementer, lähetetyt, wysłane, elementy wysłane, odeslané, odeslaná pošta, elküldött elemek, trimise,
        gönderilmiş öğeler, gönderilmiş postalar, απεσταλμένα, отправленные, надіслані, דואר יוצא, פריטים שנשלחו,
        البريد المرسل, العناصر المرسلة, đã gửi, terkirim, 已发送, 已发送邮件, 已发邮件, 寄件備份, 送信済み,
        送信済みアイテム, 送信済みメール, 送信済みトレイ, 보낸 편지함, 보낸메일함""",
    Role.DRAFTS: """
        drafts, draft, templates, outbox, unsent messages, entwürfe, brouillons, borradores, bozze, rascunhos,
        concepten, utkast, kladder, luonnokset, wersje robocze, kopie robocze, szkice, koncepty, piszkozatok, ciorne,
        taslaklar, πρόχειρα, черновики, чернетки, טיוטות, المسودات, thư nháp, draf, 草稿, 草稿箱, 下書き,
        임시 보관함""",
    Role.INBOX: """
        inbox, posteingang, boîte de réception, bandeja de entrada, recibidos, posta in arrivo, caixa de entrada,
        postvak in, inkorg, inkorgen, indbakke, innboks, saapuneet, odebrane, skrzynka odbiorcza, doručená pošta,
        beérkezett üzenetek, gelen kutusu, εισερχόμενα, входящие, вхідні, דואר נכנס, البريد الوارد, علبة الوارد,
        hộp thư đến, kotak masuk, 收件箱, 收件匣, 受信トレイ, 받은 편지함""",
    Role.ARCHIVE: """
        archive, archives, archived, all mail, archiv, archiviert, alle nachrichten, tous les messages, archivo,
        archivio, arquivo, arquivo morto, archief, arkiv, arkisto, archiwum, arşiv, архив, архів, вся почта, 归档, 存档,
        所有邮件, 封存, アーカイブ, すべてのメール, 보관함, 전체보관함""",
}


def _plain(name: str) -> str:
    """Letters and digits only: clients differ in case, hyphens and spaces, and macOS decomposes accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold().replace("ı", "i"))))


_ROLES = {_plain(name): role for role, names in _NAMES.items() for name in names.split(",")}


def role_of(name: str) -> Role:
    """The role of one folder name, without its parents. The whole name must match: "Spam research" is no Junk."""
    return _ROLES.get(_plain(name), Role.OTHER)


def role_within(parent: Role, name: str) -> Role:
    """The role of a subfolder. What lies in Junk, in Trash or under a label stays that, whatever it is called."""
    if parent in (Role.JUNK, Role.TRASH, Role.LABELLED_HAM, Role.LABELLED_SPAM):
        return parent
    own = role_of(name)
    return parent if own is Role.OTHER and parent is not Role.INBOX else own
