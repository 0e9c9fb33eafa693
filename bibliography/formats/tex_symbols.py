"""The characters that TeX's commands stand for. All of these work without a package."""

import unicodedata


def _pairs(text: str) -> dict[str, str]:
    words = text.split()
    return dict(zip(words[::2], words[1::2], strict=True))


ACCENTS = {
    "`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", "=": "\u0304", "u": "\u0306",
    ".": "\u0307", '"': "\u0308", "r": "\u030a", "H": "\u030b", "v": "\u030c", "d": "\u0323",
    "c": "\u0327", "k": "\u0328", "b": "\u0331",
}  # fmt: skip
TEXT = _pairs(
    r"""aa å AA Å ae æ AE Æ oe œ OE Œ o ø O Ø l ł L Ł ss ß i ı j ȷ S § P ¶ dag † ddag ‡ pounds £
    copyright © textcopyright © textregistered ® texttrademark ™ textdegree ° texteuro € textmu µ
    dots … ldots … textendash – textemdash — textquoteleft ‘ textquoteright ’ textquotedblleft “
    textquotedblright ” textquotesingle ' textexclamdown ¡ textquestiondown ¿ textbullet •
    textperiodcentered · textbackslash \ textasciitilde ~ textasciicircum ^ textasciigrave `
    textbraceleft { textbraceright } textless < textgreater > textbar | textunderscore _
    textdollar $ slash /"""
)
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
MATHS = _pairs(
    """varepsilon ε varphi φ vartheta θ varrho ρ varsigma ς times × pm ± mp ∓ div ÷ cdot ⋅ le ≤
    leq ≤ ge ≥ geq ≥ ne ≠ neq ≠ ll ≪ gg ≫ sim ∼ simeq ≃ approx ≈ equiv ≡ propto ∝ infty ∞ to →
    rightarrow → leftarrow ← leftrightarrow ↔ Rightarrow ⇒ uparrow ↑ downarrow ↓ in ∈ subset ⊂
    cap ∩ cup ∪ forall ∀ exists ∃ neg ¬ wedge ∧ vee ∨ partial ∂ nabla ∇ sum ∑ prod ∏ int ∫ surd √
    ell ℓ hbar ℏ odot ⊙ oplus ⊕ otimes ⊗ circ ∘ ast ∗ star ⋆ prime ′ perp ⊥ langle ⟨ rangle ⟩"""
) | {
    name: unicodedata.lookup(
        f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name.replace('mbda', 'mda')}"
    )
    for name in _GREEK.split()
}
# For writing only: characters that pdfLaTeX lacks, each with the TeX that looks the same.
APPROXIMATIONS = _pairs(
    r"""ʻ ` ʽ ` ʿ ` ‛ ` ʾ ' ʹ ' ˈ ' ‟ `` ʺ '' ‧ · ․ . ⁃ - ⁄ / ∕ / ˚ ° ː : ∶ :"""
) | {
    character: rf"{{\ensuremath{{{tex}}}}}"
    for character, tex in _pairs(
        r"""″ \prime\prime ∆ \Delta ϵ \epsilon ϕ \phi ϑ \vartheta ∙ \cdot ● \bullet ⩽ \leq ≦ \leq
        ⩾ \geq ≧ \geq ≅ \cong ∉ \notin ∋ \ni ⊃ \supset ⊆ \subseteq ⊇ \supseteq ∅ \emptyset
        ∖ \setminus ∣ \mid ∥ \parallel ⇔ \Leftrightarrow ⇐ \Leftarrow ↦ \mapsto ⋯ \cdots ★ \star
        ☉ \odot △ \triangle ℵ \aleph ⇌ \rightleftharpoons ♯ \sharp ♭ \flat
        ≲ \stackrel{<}{\sim} ≳ \stackrel{>}{\sim}"""
    ).items()
}
WORDS = {name: name for name in "TeX LaTeX log ln exp sin cos tan min max lim".split()}
SPACES = frozenset("quad qquad space par newline enspace thinspace".split())
# These change the look of the text that follows, and stand for nothing themselves.
STYLES = frozenset(
    """emph textit textbf textsc texttt textrm textsf textsl textup textnormal em it bf sc tt rm sf
    sl itshape bfseries scshape upshape normalfont mbox hbox underline ensuremath mathrm mathit
    mathbf mathsf mathtt mathcal cal relax protect small footnotesize large left right
    textsubscript textsuperscript""".split()
)
PACKAGE_STYLES = frozenset(
    """text mathbb mathfrak mathscr boldsymbol bm operatorname mkbibemph mkbibitalic mkbibbold
    NoCaseChange xspace ce acro""".split()
)
LOWERED = dict(zip("0123456789+-=()", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎", strict=True))
RAISED = dict(zip("0123456789+-=()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾", strict=True))
# NASA ADS writes journals as the commands of the AAS's style.
JOURNALS = {
    "aap": "Astronomy and Astrophysics",
    "aapr": "Astronomy and Astrophysics Review",
    "aaps": "Astronomy and Astrophysics Supplement Series",
    "actaa": "Acta Astronomica",
    "aj": "The Astronomical Journal",
    "ao": "Applied Optics",
    "apj": "The Astrophysical Journal",
    "apjl": "The Astrophysical Journal Letters",
    "apjs": "The Astrophysical Journal Supplement Series",
    "apss": "Astrophysics and Space Science",
    "araa": "Annual Review of Astronomy and Astrophysics",
    "baas": "Bulletin of the American Astronomical Society",
    "gca": "Geochimica et Cosmochimica Acta",
    "grl": "Geophysical Research Letters",
    "icarus": "Icarus",
    "jcap": "Journal of Cosmology and Astroparticle Physics",
    "jcp": "The Journal of Chemical Physics",
    "jgr": "Journal of Geophysical Research",
    "jqsrt": "Journal of Quantitative Spectroscopy and Radiative Transfer",
    "mnras": "Monthly Notices of the Royal Astronomical Society",
    "nat": "Nature",
    "pasa": "Publications of the Astronomical Society of Australia",
    "pasj": "Publications of the Astronomical Society of Japan",
    "pasp": "Publications of the Astronomical Society of the Pacific",
    "physrep": "Physics Reports",
    "planss": "Planetary and Space Science",
    "prl": "Physical Review Letters",
    "procspie": "Proceedings of SPIE",
    "solphys": "Solar Physics",
    "ssr": "Space Science Reviews",
} | {f"pr{letter}": f"Physical Review {letter.upper()}" for letter in "abcde"}
