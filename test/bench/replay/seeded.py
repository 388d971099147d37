"""A made-up hour: teams of unequal size with about the same work, which comes in bursts."""
import random

from . import philly
from .model import Job

NODES = {"astro": 2, "bio": 2, "chem": 4, "nlp": 6, "speech": 8, "vision": 10}
UNRESERVED = 2
SECONDS = 3600
BURSTS_A_TEAM = 25


def make_jobs(seed: int, gpus_a_node: int) -> list[Job]:
    chance = random.Random(seed)
    jobs = []
    for team in NODES:
        for _ in range(BURSTS_A_TEAM):
            moment = chance.uniform(0, SECONDS)
            for _ in range(chance.randint(1, 19)):
                moment += chance.expovariate(1 / 5)
                gpus = chance.choices([1, 2, gpus_a_node, 2 * gpus_a_node], [85, 5, 6, 4])[0]
                seconds = min(10 + chance.lognormvariate(4.2, 1.4), 4000)
                jobs.append(philly.job_of(team, gpus, round(moment), round(seconds), gpus_a_node))
    return jobs
