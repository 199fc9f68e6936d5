"""Common given names, which tell "Robles Quintana, María Elena" from "Ada Okoro, Bo Lund"."""

from __future__ import annotations

from webmagic.text.folding import fold

# Chosen for the languages that have two family names or two given ones. Names that are as often
# family names, such as Martin and Thomas, are left out.
_NAMES = """
ada adam adrian adriana agnes ahmed alan alberto alejandra alejandro alessandro alex alexander
alexandra alfonso alfredo alice alicia alvaro amanda amy ana anders andre andrea andreas andres
andrew angel angela angeles ann anna anne anthony antonia antonio armando arturo augusto barbara
beatriz ben benjamin bernardo beth bo brian bruno camila carla carlos carmen carol carolina caroline
catalina catherine cecilia cesar charles charlotte chris christian christine christopher claire
clara claude claudia claudio cristina dan daniel daniela david diana diego dolores eduardo edward
elena elisa elizabeth ellen emilio emily emma enrique eric erik ernesto esteban esther eugenia eva
fabio fatima federico felipe fernanda fernando florencia francesca francesco francisca francisco
francois gabriel gabriela georg gerardo giovanni giuseppe gloria gonzalo guadalupe guillermo gustavo
hannah hans hector helen helena henri henrique hugo ian ignacio ines irene isabel ivan jack jacques
jaime jan jane javier jean jeff jennifer jessica jesus jim joan joana joao joaquin joe johan
johannes john jonathan jorge jose josefa joseph juan juana julia julian juliana julie julio karen
karl kate katherine kevin lars laura leonardo linda lisa lorena louis louise lourdes lucas lucia
luis luisa luiz luiza luz manuel manuela marc marcela marcelo marco marcos margaret margarita maria
mariana marie marina mario mark marta martha mary matthew mauricio mercedes michael michel michelle
miguel mike mohamed mohammad monica muhammad nancy natalia nicolas nicole olga oscar pablo paola
patricia patrick paul paula paulo pedro peter philippe pierre pieter pilar rachel rafael ramon
raquel raul rebecca ricardo richard rita robert roberto rodrigo rosa rosario ruben ruth sam samuel
sandra sara sarah sebastian sergio silvia sofia soledad sonia sophie stefan stephen steve steven
susan susana teresa tim tom tomas valentina valeria veronica vicente victor victoria virginia willem
william yolanda
"""
_GIVEN_NAMES = frozenset(_NAMES.split())


def is_given_name(word: str) -> bool:
    return fold(word.partition("-")[0]) in _GIVEN_NAMES
