package dev.latchkey.lab.chaos;

/** All that takes part in one round. */
record Stage(Plan plan, Servers servers, Fleet fleet, Operator operator, Journal journal) {}
