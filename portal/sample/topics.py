"""The vocabulary from which the sample's records are made up."""

from typing import NamedTuple


class Topic(NamedTuple):
    name: str
    archive: str
    things: list[str]
    methods: list[str]
    settings: list[str]
    measures: list[str]

    @property
    def slug(self) -> str:
        return self.name.lower().replace(" ", "-")


def _topic(name: str, archive: str, *vocabularies: str) -> Topic:
    return Topic(name, archive, *(words.split(", ") for words in vocabularies))


SCIENCE, NATURE, CULTURE = "Sample Physical Sciences", "Sample Life and Earth", "Sample Humanities"

TOPICS = [
    _topic(
        "Gravitational physics",
        SCIENCE,
        "gravitational waves, black hole mergers, neutron star binaries, zero gravity orbits, "
        "spacetime curvature, ringdown signals, frame dragging, primordial black holes",
        "laser interferometry, numerical relativity, pulsar timing, matched filtering, "
        "post-Newtonian expansion",
        "dense star clusters, the early universe, galactic nuclei, strong gravity fields, "
        "detector networks",
        "strain sensitivity, chirp mass, orbital decay, spin precession, merger rate",
    ),
    _topic(
        "Quantum computing",
        SCIENCE,
        "superconducting qubits, surface codes, entangled photons, quantum gates, trapped ions, "
        "logical qubits, quantum memories, variational circuits",
        "randomised benchmarking, error correction, state tomography, dynamical decoupling, "
        "pulse shaping",
        "noisy processors, cryogenic chips, optical lattices, quantum networks, "
        "fault-tolerant architectures",
        "gate fidelity, coherence time, circuit depth, readout error, zero-noise accuracy",
    ),
    _topic(
        "Machine translation",
        SCIENCE,
        "neural translation models, parallel corpora, word alignments, multilingual encoders, "
        "subword vocabularies, attention layers, zero-shot translation, bilingual lexicons",
        "back-translation, beam search, knowledge distillation, transfer learning, post-editing",
        "low-resource languages, spoken dialogue, legal documents, film subtitles, "
        "morphologically rich languages",
        "translation adequacy, fluency, decoding speed, terminology accuracy, lexical coverage",
    ),
    _topic(
        "Battery materials",
        SCIENCE,
        "lithium anodes, solid electrolytes, layered oxide cathodes, sodium-ion cells, "
        "dendrite growth, silicon electrodes, polymer separators, interphase films",
        "impedance spectroscopy, operando diffraction, electron microscopy, "
        "atomic layer deposition, voltammetry",
        "electric vehicles, grid storage, pouch cells, fast charging, recycling plants",
        "capacity retention, ionic conductivity, energy density, cycle life, thermal stability",
    ),
    _topic(
        "Coral reef ecology",
        NATURE,
        "coral bleaching, reef fish, algal symbionts, larval dispersal, sponge gardens, "
        "seagrass meadows, sea urchin grazing, spawning events",
        "underwater transects, photogrammetry, environmental DNA, acoustic tagging, "
        "nursery transplants",
        "tropical lagoons, marine reserves, warming seas, remote atolls, turbid coastal waters",
        "coral cover, calcification, species richness, recruitment, heat tolerance",
    ),
    _topic(
        "Volcanology",
        NATURE,
        "magma chambers, ash plumes, lava flows, caldera collapse, volcanic tremor, "
        "pyroclastic deposits, fumarole gases, dyke intrusions",
        "seismic tomography, radar interferometry, tephra dating, melt inclusions, gravity surveys",
        "island arcs, rift zones, submarine vents, the Aegean arc, dormant stratovolcanoes",
        "eruption volume, ground uplift, sulphur flux, magma viscosity, warning time",
    ),
    _topic(
        "Gut microbiome",
        NATURE,
        "gut bacteria, probiotic strains, bile acids, bacteriophages, dietary fibre, "
        "antibiotic resistance genes, mucosal immunity, microbial metabolites",
        "metagenomic sequencing, faecal transplants, anaerobic culturing, metabolomics, "
        "randomised feeding trials",
        "preterm infants, germ-free mice, elderly patients, inflammatory bowel disease, "
        "intestinal organoids",
        "microbial diversity, inflammation, colonisation, butyrate production, remission",
    ),
    _topic(
        "Sleep and memory",
        NATURE,
        "sleep spindles, hippocampal replay, circadian rhythms, slow oscillations, dream recall, "
        "sleep deprivation, daytime naps, melatonin release",
        "polysomnography, functional imaging, actigraphy, cued reactivation, optogenetics",
        "shift workers, adolescents, insomnia clinics, ageing brains, rodent mazes",
        "memory consolidation, vigilance, sleep latency, recall accuracy, cortical synchrony",
    ),
    _topic(
        "Aegean archaeology",
        CULTURE,
        "marble figurines, obsidian blades, painted pottery, cist graves, copper smelting, "
        "wall paintings, longboat trade, fortified settlements",
        "radiocarbon dating, ceramic petrography, field walking, lead isotope analysis, "
        "stratigraphic excavation",
        "the Early Bronze Age, Cycladic islands, Minoan harbours, hilltop sanctuaries, "
        "coastal cemeteries",
        "chronology, provenance, craft specialisation, exchange, burial wealth",
    ),
    _topic(
        "Digital libraries",
        CULTURE,
        "metadata records, institutional repositories, persistent identifiers, subject headings, "
        "catalogue logs, shared folders, open archives, citation indexes",
        "metadata harvesting, collaborative filtering, query expansion, usability testing, "
        "authority control",
        "university libraries, union catalogues, research communities, museum collections, "
        "preprint servers",
        "discoverability, retrieval precision, metadata quality, interoperability, reuse",
    ),
    _topic(
        "Medieval manuscripts",
        CULTURE,
        "illuminated psalters, scribal hands, palimpsests, marginal glosses, parchment quires, "
        "books of hours, iron-gall inks, binding fragments",
        "multispectral imaging, palaeography, stemmatics, codicology, pigment analysis",
        "monastic scriptoria, Byzantine courts, cathedral schools, Carolingian abbeys, "
        "merchant households",
        "textual transmission, attribution, legibility, readership, patronage",
    ),
    _topic(
        "Urban transport",
        CULTURE,
        "cycle lanes, congestion charges, bus corridors, commuter rail, parking reform, "
        "pedestrian streets, zero-fare transit, shared scooters",
        "travel diaries, smart card data, traffic simulation, choice modelling, street audits",
        "growing suburbs, historic city centres, port towns, megacities, low-income districts",
        "ridership, commuting time, road safety, accessibility, car ownership",
    ),
]
