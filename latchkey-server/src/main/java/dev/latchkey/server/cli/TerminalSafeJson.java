package dev.latchkey.server.cli;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.SerializableString;
import tools.jackson.core.io.CharacterEscapes;
import tools.jackson.core.io.SerializedString;

/** Also escapes the control characters beyond ASCII, which JSON allows and a terminal would obey. The values stay exact. */
final class TerminalSafeJson extends CharacterEscapes {
    private static final long serialVersionUID = 1L;

    @Override
    public int[] getEscapeCodesForAscii() {
        return standardAsciiEscapesForJSON();
    }

    @Override
    public @Nullable SerializableString getEscapeSequence(int character) {
        String plain = String.valueOf((char) character);
        String escaped = Formats.printable(plain);
        return escaped.equals(plain) ? null : new SerializedString(escaped);
    }
}
