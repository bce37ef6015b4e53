"""Invented texts on a few subjects."""

from tests.support.pages import page, paragraphs

FOOTBALL = (
    "The striker scored twice before half time, and the goalkeeper saved a penalty in the last minute of the match. "
    "The coach praised his players, who now lead the league by three points and meet the champions in the cup on "
    "Sunday. Supporters stayed in the stadium long after the final whistle, singing for a team that nobody had "
    "expected to win."
)
BEES = (
    "In May the colony outgrows its hive, and the beekeeper adds a box of frames before the old queen can leave with "
    "a swarm. The bees fill the new comb with nectar from the lime trees, and by July the honey is capped with wax "
    "and ready to take. Each hive in the apiary gave about twenty jars last summer, and we left the bees enough to "
    "see them through the winter."
)


def about(text, head=""):
    return page("Notes", paragraphs(text.split(". ")), head)
