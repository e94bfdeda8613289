"""Headings in German, French, Spanish, Italian, Dutch and Portuguese, for the rules that know only English words."""

import fnmatch
import re
import unicodedata
from functools import lru_cache

from qviz.reading import names

# Without accents. A star stands for the rest of a compound or an ending. A word that means something else in English,
# such as "sale" or "via", is left out.
_WORDS = {
    # What kind of column it is
    "year": "*jahr jahrgang annee millesime ano anada cosecha anno annata *jaar jaargang safra",
    "date": "*datum seit fecha",
    "age": "alter age edad eta leeftijd idade",
    "price": "*preis prix precio prezzo *prijs preco",
    "phone": "telefo* telephone handy* mobil mobilnummer rufnummer movil celular cellulare telemovel",
    "postcode": "plz postleitzahl cp cep",
    # About people
    "surname": "vorname nachname familienname nom prenom nombre apellido* nome cognome *naam sobrenome apelido",
    "email": "courriel correo",
    "address": "*adresse anschrift strasse hausnummer rue direccion calle indirizzo *adres straat endereco morada rua",
    "birth": "geburt* naissance nacimiento nascita geboorte* nascimento",
    "staff": "*betreuer* *berater* ansprechpartner* mitarbeiter* verkaufer* einkaufer* conseill* vendeur responsab* "
    "vendedor venditore medewerker verkoper",
    "income": "*einkommen *gehalt lohn revenu revenus salaire ingreso* sueldo salario reddito stipendio inkomen "
    "salaris renda rendimento",
    "debt": "schulden bonitat kredit* dette* deuda* debito schuld divida saldo solde",
    "religion": "konfession glaube confession religione religie religiao geloof",
    "health": "gesundheit* krankheit* diagnos* behinderung allergi* sante maladie handicap salud enfermedad salute "
    "gezondheid saude",
    "party": "partei parti partido partito partij gewerkschaft syndicat",
    "comment": "*bemerkung* anmerkung* notiz* kommentar* commentaire* remarque* comentario* commento opmerking*",
    # About the trade
    "cost": "einkauf* einstand* ek *kosten achat cout couts revient coste costo compra acquisto inkoop* "
    "kostprijs custo",
    "margin": "*marge *spanne deckungsbeitrag *gewinn benefice margen beneficio margine winst margem lucro",
    "supplier": "lieferant* grosshandler fournisseur* grossiste proveedor* fornitor* leverancier* fornecedor*",
    "stock": "*bestand lagermenge existencias inventario giacenza scorte voorraad estoque",
    "revenue": "*umsatz absatz affaires ventes ventas facturacion fatturato omzet faturamento",
    # What a catalogue publishes
    "author": "autor* auteur* autric* kunstler* artist* regisseur* realisateur* regista",
    "maker": "hersteller* verlag weingut winzer erzeuger fabricant* editeur producteur* domaine bodega produttore",
    "brand": "marke marque marca merk",
    "type": "*sorte *kategorie warengruppe cepage* categorie* categoria* uva vitigno variedad soort tipo",
    "region": "*gebiet land ort stadt pays ville appellation pais ciudad regione paese citta regio plaats cidade",
}
_PATTERNS = {word: re.compile("|".join(map(fnmatch.translate, forms.split()))) for word, forms in _WORDS.items()}


@lru_cache(maxsize=2**12)
def with_english(heading: str) -> str:
    """The heading, and after it the English for its words: "Einkaufspreis" gives "Einkaufspreis price cost"."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", heading[:200])).replace("ß", "ss")
    words = names.split(bare)
    return " ".join([heading, *(english for english, forms in _PATTERNS.items() if any(map(forms.match, words)))])
