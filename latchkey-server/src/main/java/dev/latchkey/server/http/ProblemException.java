package dev.latchkey.server.http;

/** Ends a call with a problem. It has no stack trace, since in a rush most calls end this way. */
public final class ProblemException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final transient Problem problem;

    ProblemException(Problem problem) {
        super(problem.detail(), null, false, false);
        this.problem = problem;
    }
}
