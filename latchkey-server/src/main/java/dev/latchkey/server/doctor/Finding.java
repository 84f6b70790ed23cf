package dev.latchkey.server.doctor;

import java.util.Optional;

/** The result of one check on one server. The components are the fields of the JSON. */
record Finding(String server, String check, Level level, String detail, Optional<String> fix) {
    enum Level {
        OK,
        /** The server would not say. */
        UNKNOWN,
        /** A rare failure can lose locks or orders. */
        WARNING,
        /** Ordinary running can lose them, or Latchkey cannot work. */
        DANGER
    }

    /** A finding that does not yet know its server and check. */
    record Verdict(Level level, String detail, Optional<String> fix) {
        static Verdict ok(String detail) {
            return new Verdict(Level.OK, detail, Optional.empty());
        }

        static Verdict unknown(String detail, String fix) {
            return new Verdict(Level.UNKNOWN, detail, Optional.of(fix));
        }

        static Verdict warning(String detail, String fix) {
            return new Verdict(Level.WARNING, detail, Optional.of(fix));
        }

        static Verdict danger(String detail, String fix) {
            return new Verdict(Level.DANGER, detail, Optional.of(fix));
        }

        Finding on(String server, String check) {
            return new Finding(server, check, level, detail, fix);
        }
    }
}
