#include "scenario.h"

#include <stdio.h>
#include <string.h>

static const struct scenario *scenarios;

void scenario_register(struct scenario *scenario)
{
    scenario->next = scenarios;
    scenarios = scenario;
}

int main(int argc, char **argv)
{
    for (const struct scenario *scenario = scenarios; argc == 2 && scenario; scenario = scenario->next) {
        if (strcmp(scenario->name, argv[1]) == 0) {
            return scenario->run();
        }
    }
    fprintf(stderr, "%s: no such scenario\n", argv[0]);
    return 64;
}
