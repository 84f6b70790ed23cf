package dev.latchkey.internal.redis;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The last arguments of a call, which are written anew for each copy because they depend on where and when it goes. */
public interface LateArguments {
    /** Returns the arguments for a copy that leaves now. It must not block. */
    Written write(Incarnation server, long nowNanos);

    /** Receives what a script says about these arguments, in one more string at the end of its reply. */
    interface Listener {
        /**
         * Takes that string, before the rest of the reply is delivered.
         *
         * @param settled whether the replicas that must have what the script saw do have it
         */
        void answered(String answer, boolean settled);
    }

    /**
     * The arguments for one copy.
     *
     * @param listener null if the script does not answer them
     */
    record Written(List<String> arguments, @Nullable Listener listener) {
        static final Written NOTHING = new Written(List.of(), null);
    }
}
