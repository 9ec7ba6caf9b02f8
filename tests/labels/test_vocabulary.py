from importlib.resources import files

import pytest

from pvgenome.labels import REPEATMASKER_NAMES, LabelRules, known_part, parse_header, translated, translation

SPELLINGS = {
    "LTR/Gypsy": "RLG LTR/RLG Gypsy CLASSI/LTR/GYPSY LTR/Gypsy/Tekay ClassI_LTR_Gypsy Gypsy_LTR_retrotransposon "
    "Class_I/LTR/Ty3_gypsy/chromovirus/CRM LTR/Gypsy?",
    "LTR/Pao": "RLB BEL LTR/Bel-Pao CLASSI/LTR/BELPAO ClassI_LTR_BEL Bel_Pao_LTR_retrotransposon",
    "LTR/DIRS": "RYD DIRS CLASSI/DIRS/DIRS ClassI_nLTR_DIRS DIRS_YR_retrotransposon DIRS/unknown",
    "LTR/Ngaro": "RYN CLASSI/DIRS/NGARO Ngaro_YR_retrotransposon",
    "LTR/Caulimovirus": "pararetrovirus pararetrovirus/unknown Caulimoviridae",
    "LTR": "RLX LTR/unknown LTR/mixture LTR/TRIM CLASSI/LTR/LARD LTR/Solo CLASSI/LTR/LTR LTR_retrotransposon RXX-LARD",
    "LINE/I-Jockey": "RIJ LINE/Jockey ClassI_nLTR_LINE_Jockey nonLTR/RIJ",
    "LINE": "RIX LINE/NA LINE_element ClassI_nLTR_LINE",
    "PLE": "RPP LINE/Penelope Penelope ClassI_nLTR_PLE CLASSI/PLE/PLE",
    "SINE/tRNA": "RST SINE2/tRNA ClassI_nLTR_SINE_tRNA CLASSI/SINE/TRNA tRNA_SINE_retrotransposon",
    "DNA/hAT": "DTA MITE/DTA DNAnona/hAT TIR/hAT CLASSII/TIR/HAT ClassII_DNA_hAT_nMITE ClassII_DNA_hAT_unknown "
    "DNA?/hAT",
    "DNA/TcMar": "DTT Mariner/Tc1 TIR/Tc1_Mariner DNAauto/MLE CLASSII/TIR/TC1MARINER Tc1_Mariner_TIR_transposon",
    "DNA/CMC-EnSpm": "DTC DNA/En-Spm EnSpm/CACTA TIR/EnSpm_CACTA DNAnona/CACTG",
    "DNA/MULE-MuDR": "DTM DNA/MuLE-MuDR MuDR TIR/MuDR_Mutator Mutator_TIR_transposon",
    "DNA/MULE": "DNAauto/MULE DNAnona/MULEtir CLASSII/TIR/MULE",
    "DNA/PIF-Harbinger": "DTH DNAnona/Tourist DNAauto/PILE DNAnona/POLE ClassII_DNA_Harbinger_MITE",
    "DNA/Maverick": "DMM Polinton CLASSII/MAVERICK/MAVERICK",
    "DNA": "DTX DXX MITE CLASSII/MITE/MITE CLASSII/TIR ClassII_DNA_nMITE DNAnona/unknown",
    "RC/Helitron": "DHH RC helitron DNA/Helitron DNAnona/Helitron ClassIII_Helitron Class_II/Subclass_2/Helitron",
    "tRNA": "tRNA tRNA/NA",
    "rRNA": "rDNA/45S rRNA_gene",
    "": "Unknown Unknown/x XXX RXX NA NA/NA mixture/mixture repeat_fragment non-LTR ClassI_nLTR Unspecified",
}
WICKER = "RLC RLG RLB RLR RLE RYD RYN RYV RPP RIR RIT RIJ RIL RII RST RSL RSS "
WICKER += "DTT DTA DTM DTE DTR DTP DTB DTH DTC DYC DHH DMM"


@pytest.mark.parametrize("name", SPELLINGS)
def test_other_vocabularies_translate(name):
    wrong = {label: translation(label) for label in SPELLINGS[name].split() if translation(label) != (name, True)}
    assert not wrong


def test_each_of_wickers_superfamilies_has_a_name():
    assert {translation(code).name for code in WICKER.split()} <= REPEATMASKER_NAMES


def test_no_spelling_in_the_table_is_shadowed_by_another():
    lines = files("pvgenome.labels").joinpath("vocabulary.tsv").read_text().splitlines()
    for name, _, others in [line.partition("\t") for line in lines if not line.startswith("#")][1:]:
        want = name if name in REPEATMASKER_NAMES else ""
        assert {translation(spelling) for spelling in [name, *others.split(", ")] if spelling} == {(want, True)}
    assert {"DNA/hAT-Charlie", "LTR/ERVL-MaLR", "SINE/ERV1", "Satellite"} <= REPEATMASKER_NAMES


def test_a_library_keeps_its_marks_of_doubt_and_training_drops_them():
    written = ["MITE/DTM?", "SINE?", "LTR/unknown", "LTR/mixture", "NA", ""]
    assert list(map(translated, written)) == ["DNA/MULE-MuDR?", "SINE?", "LTR/unknown", "LTR", "Unknown", "Unknown"]
    assert list(map(known_part, written)) == ["MITE/DTM", "SINE", "LTR", "LTR", "", ""]


def test_labels_that_the_table_lacks_are_kept_and_listed(caplog):
    labels = ["DNAnona/Novel", "RLG", "mine", "mine", "background"]
    assert LabelRules(translate=True).cleaned(labels) == ["DNA/Novel", "LTR/Gypsy", "mine", "mine", "background"]
    assert "2 label(s), which keep their own: 'mine', 'DNAnona/Novel'." in caplog.text


@pytest.mark.parametrize(
    ("header", "name", "label"),
    [
        ("a#LTR/Gypsy note", "a", "LTR/Gypsy"),
        ("a#LTR/Gypsy::chr1:1-500(+)", "a", "LTR/Gypsy"),
        ("a#LINE/L1(-)", "a", "LINE/L1"),
        ("a#Unknown::line#1#chr1:1-500", "a", "Unknown"),
        ("line#1#chr1", "line#1#chr1", ""),
        ("line#1#I", "line#1#I", ""),
        ("line#1#chr1:5-90(+)", "line#1#chr1:5-90(+)", ""),
        ("line#1#chr1:5-90#DNA/hAT", "line#1#chr1:5-90", "DNA/hAT"),
        ("fam#1#LTR", "fam#1", "LTR"),
        ("a__ClassI_LTR_Copia", "a", "ClassI_LTR_Copia"),
        ("a#LTR/unknown__ClassI_LTR_Copia", "a", "ClassI_LTR_Copia"),
        ("a#LTR/unknown__unknown", "a", "LTR/unknown"),
        ("a#LTR/Copia__ClassI", "a", "LTR/Copia"),
        ("a__unknown", "a", "unknown"),
        ("a__b", "a__b", ""),
        ("Mariner-1_Ab\tMariner/Tc1\tAlga bona", "Mariner-1_Ab", "Mariner/Tc1"),
        ("DNA-1_Ab\tDNA transposon\tAlga bona", "DNA-1_Ab", "DNA transposon"),
        ("a\t100\t200", "a", ""),
        ("DTT_Abon_Thalos_consensus-1 Alga bona; DNA-transposon, TIR, Mariner", "DTT_Abon_Thalos_consensus-1", "DTT"),
        ("RLG_1#LTR/Copia", "RLG_1", "LTR/Copia"),
        ("DNA_1", "DNA_1", ""),
    ],
)
def test_the_label_is_found_in_each_form_of_header(header, name, label):
    assert parse_header(*header.split(maxsplit=1))[:2] == (name, label)
