"""Maps the stem of a British spelling to the stem of the American one."""

import re

from core.text import stems

# Replaced anywhere in a stem, so that derived words and compounds follow.
_INFIXES = {
    f"{start}our": f"{start}or"
    for start in """ard arm behavi cand clam col demean endeav fav ferv flav harb hon hum lab neighb
    od parl rig rum sav savi splend tum val vap vig""".split()
} | dict(
    pair.split(":")
    for pair in """aemi:emi aesthe:esthe aetiol:etiol archaeo:archeo caesar:cesar
    caesium:cesium coeliac:celiac faec:fec foet:fet gynaec:gynec haem:hem homoeo:homeo
    leukaem:leukem anaem:anem caem:cem mediaev:mediev oedem:edem oesoph:esoph oestr:estr paed:ped
    palaeo:paleo pnoea:pnea rrhoe:rrhe sulph:sulf sceptic:skeptic artefact:artifact
    aluminium:aluminum aeroplan:airplan plough:plow mould:mold moult:molt""".split()
)
# Whole words; their inflections have the same stems.
_WORDS = dict(
    pair.split(":")
    for pair in """centre:center epicentre:epicenter multicentre:multicenter datacentre:datacenter
    theatre:theater fibre:fiber nanofibre:nanofiber microfibre:microfiber metre:meter
    kilometre:kilometer centimetre:centimeter millimetre:millimeter micrometre:micrometer
    nanometre:nanometer litre:liter millilitre:milliliter manoeuvre:maneuver lustre:luster
    meagre:meager sombre:somber sabre:saber titre:titer ochre:ocher defence:defense offence:offense
    licence:license pretence:pretense practise:practice catalogue:catalog dialogue:dialog
    analogue:analog monologue:monolog homologue:homolog orthologue:ortholog programme:program
    grey:gray greyscale:grayscale judgement:judgment acknowledgement:acknowledgment
    enrolment:enrollment fulfilment:fulfillment instalment:installment skilful:skillful
    fuelled:fueled dialled:dialed counsellor:counselor jewellery:jewelry woollen:woolen
    pyjamas:pajamas moustache:mustache faeces:feces fibreglass:fiberglass goitre:goiter
    calibre:caliber chimaera:chimera gramme:gram kilogramme:kilogram milligramme:milligram
    manoeuvrable:maneuverable panellist:panelist councillor:councilor recognisable:recognizable
    trialled:trialed yoghurt:yogurt""".split()
)
_STEMS = dict(zip(stems(_WORDS), stems(_WORDS.values()), strict=True))
# Here -ise is no suffix, and removing it would give an unrelated word.
_ISE_EXCEPTIONS = frozenset(stems("analise denise expertise improvise paradise".split()))
_INFIX = re.compile("|".join(_INFIXES))
_INFIX_HINT = re.compile("our|ae|oe|ou[gl]|lph|scep|rtef|nium")  # Much quicker than _INFIX.
MIN_ISE_STEM_LENGTH = 5


def americanize_stem(stem: str) -> str:
    if american_stem := _STEMS.get(stem):
        return american_stem
    if _INFIX_HINT.search(stem):
        stem = _INFIX.sub(lambda match: _INFIXES[match[0]], stem)
    if stem.endswith("lys"):
        return f"{stem[:-1]}z"
    # The stemmer removes -ize and -ization, but leaves "is" of -ise and -isation.
    if stem.endswith("is") and len(stem) >= MIN_ISE_STEM_LENGTH and stem not in _ISE_EXCEPTIONS:
        return stems([f"{stem[:-1]}ze"])[0]
    return stem
