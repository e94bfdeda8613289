"""Known answers for the tags of goodbooks. All are model-labelled, from the list of tag names and before any tree.

The UNSEEN lists were written with the others, and no result on them was looked at until the method was fixed.
"""

from tests.tags.answers import pairs

TRUE = pairs("""
    non-fiction: history, biography, memoir, self-help, business, psychology, science
    fantasy: epic-fantasy, urban-fantasy, high-fantasy, dragons, magic
    science-fiction: space-opera, aliens
    romance: contemporary-romance, paranormal-romance, erotica, new-adult
    mystery: detective, cozy-mystery, police-procedural
    thriller: espionage
    paranormal: vampires, werewolves
    children: picture-books, middle-grade
    young-adult: ya-fantasy
    classics: 19th-century
    comics: manga
    history: american-history
    religion: christianity
""")
FALSE = pairs("""
    fantasy: mystery, biography, chick-lit, business, classics, thriller
    romance: horror, science-fiction, history, picture-books, detective
    non-fiction: fantasy, romance, thriller, vampires, manga
    history: non-fiction, romance, self-help
    young-adult: erotica, business, espionage
    mystery: poetry, space-opera, memoir
    epic-fantasy: fantasy
    memoir: non-fiction
""")
TRUE_UNSEEN = pairs("""
    non-fiction: autobiography, economics, sociology, essays, leadership, politics, popular-science, health
    fantasy: fae, fairy-tales, wizards, dark-fantasy
    science-fiction: space, cyberpunk, post-apocalyptic
    romance: historical-romance, romantic-suspense, erotic-romance, ya-romance
    mystery: murder-mystery, noir, crime
    thriller: psychological-thriller, legal-thriller
    paranormal: shapeshifters, demons, angels
    children: chapter-books, preschool
    young-adult: ya-contemporary, ya-paranormal
    classics: victorian, plays
    comics: superheroes
    horror: zombies
    religion: theology
    business: management
""")
FALSE_UNSEEN = pairs("""
    science-fiction: romance, memoir, cozy-mystery, poetry, historical-fiction
    classics: new-adult, urban-fantasy, self-help, manga
    children: horror, erotica, economics, thriller
    thriller: picture-books, fairy-tales, philosophy
    horror: chick-lit, christianity
    biography: non-fiction, dragons
    vampires: paranormal
    picture-books: children
    contemporary-romance: romance
""")

# Each line is one tag, however it is written.
SPELLINGS = [
    line.split()
    for line in """
    science-fiction sci-fi scifi sciencefiction sf
    non-fiction nonfiction non-fic nonfic
    young-adult ya youngadult ya-books ya-fiction young-adult-fiction ya-lit
    children childrens children-s children-s-books childrens-books kids kids-books children-books
    classics classic classic-literature classic-lit
    mystery mysteries
    thriller thrillers
    humor humour
    memoir memoirs
    biography biographies bio
    dystopia dystopian dystopias
    vampires vampire vamps
    graphic-novels graphic-novel graphicnovels
    comics comic comic-books comix
    chick-lit chicklit chic-lit
    picture-books picture-book picturebooks
    historical-fiction fiction-historical historic-fiction historicalfiction
    sci-fi-fantasy fantasy-sci-fi scifi-fantasy fantasy-scifi science-fiction-fantasy sff
    mystery-thriller thriller-mystery mystery-thrillers
    wwii ww2 world-war-ii world-war-2
    short-stories short-story
    fairy-tales fairy-tale fairytales
    werewolves werewolf
    paranormal-romance pnr
    """.strip().splitlines()
]
# These share readers, and are not one tag.
APART = pairs("""
    fantasy: science-fiction, epic-fantasy, magic, urban-fantasy
    mystery: thriller, crime, detective
    romance: chick-lit, contemporary-romance, erotica
    history: historical-fiction, biography, politics
    non-fiction: fiction, memoir, history
    vampires: werewolves, paranormal
    children: picture-books, middle-grade, young-adult
    comics: manga
    self-help: business, psychology
    religion: philosophy
""")
# A name that matches says who owns a book, how it was read or what was thought of it. It only scores results.
SHELF = (
    r"(^|-)(read|reads|reread|unread|reading|tbr|own|owned|have|buy|bought|purchased?|borrowed|want|wish|wishlist|"
    r"fav\w*|library|kindle|nook|kobo|ebooks?|e-books?|audi\w+|listened|paperback|hardcover|hardback|calibre|overdrive|"
    r"stars?|dnf|finish|finished|unfinished|abandoned|gave-up|hold|maybe|default|my|mine|\w*shelf|shelfari|reviewed|"
    r"recommended|arc|netgalley|signed|scanned|meh|loved|other|general|misc|challenge|releases|club|bookclub|group|"
    r"series|stand-?alones?|20[01]\d|1001|collection|next|done|sub)(-|$)|^(books?|1|and|english|home)$"
)
