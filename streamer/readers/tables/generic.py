"""Any table whose columns have names in common use."""

import re

from streamer.readers.tables.layout import Layout

OF_PLATFORM_WITH_HTML = re.compile("tweet|screenname|fulltext|idstr|subreddit|textdisplay|reblogscount|spoilertext")
"""Parts of plain column names that only the exports of X, Reddit, YouTube and Mastodon have."""
OF_TWEETS = frozenset({"tweetid", "idstr", "tweet", "tweettext", "fulltext"})
"""Plain names of an id or a text which show that the id holds a time."""

LAYOUT = Layout(
    name="table",
    marks=("",),
    columns={
        "id": "id idstr postid tweetid statusid messageid commentid msgid contentid uri",
        "text": "extendedtweetfulltext+fulltext+text tweettext posttext messagetext commenttext rawcontent message body"
        " textdisplay content tweet tweets post comment caption postcontent tweetcontent texte texto testo tekst текст"
        " claim claimtext claimreviewed",
        "time": "createdat createdutc createdtime creationtime unixtimestamp timestamp datetime tweettime posttime"
        " createtime publishedat publishdate postedat postdate datecreated createddate timestamputc created published"
        " posted sentat date time datum fecha",
        "author": "author authorusername username screenname userscreenname userusername authorhandle handle authorname"
        " user account accountname sender from poster autor auteur authorid userid useridstr accountid fromid",
        "observed": "observedat",
        "edited": "editedat",
        "repost": "repostof repostid retweetid retweetedid retweetof retweetedstatusidstr retweetedstatusid"
        " retweetstatusid retweettweetid retweetedtweetid sharedpostid crosspostparent",
        "shared": "isretweet isrepost isforward isshare shared retweet repost",
        "quote": "quoteof quoteid quotedid quotedstatusidstr quotedstatusid quotedtweetid quotedtweettweetid",
        "reply": "replyto replyid replytoid inreplytoid inreplytostatusidstr inreplytostatusid inreplytotweetid"
        " replytostatusid parentid",
        "repost_author": "repostauthor retweetedstatususerscreenname retweetscreenname retweetedusername retweeteduser"
        " retweetedscreenname",
        "links": "links urls expandedurls urlsexpandedurl expandedurl entitiesurls",
        "platform": "platform",
        "url": "url permalink posturl tweeturl statusurl",
    },
    no_reference=("0", "-1"),
)
