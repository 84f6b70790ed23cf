package dev.latchkey.spring;

import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.asm.Handle;
import org.springframework.asm.Opcodes;
import org.springframework.util.ReflectionUtils;

/**
 * Follows {@code this} from one method of a bean through the code that it reaches, and collects the calls of
 * {@link Locked} methods on it.
 *
 * <p>An object that the code creates is named by its class. One that keeps {@code this} in a field, as an inner class
 * does, is a carrier and is followed too. The methods of a carrier, like a lambda's body, count as part of the method
 * that created it, since nothing shows when they run.
 */
final class Trace implements MethodBody.World {
    private static final String THIS = "this";

    /** Calls that leave the text of their one argument as it is. */
    private static final Pattern SAME_TEXT = Pattern.compile(
            "java/lang/(String|Long|Integer|Number)\\.((valueOf|toString)\\(([IJ]|Ljava/lang/Object;)\\)|longValue\\(\\)).*"
                    + "|java/lang/(Integer|Number)\\.intValue.*|java/util/Objects\\.requireNonNull\\(.*");

    private static final Pattern GIVES_ELEMENT = Pattern.compile("java/util/(Iterator\\.next|\\w*List\\.get)\\(.*");

    /** How many ways to call one method are told apart. Helpers that join text would give exponentially many. */
    private static final int EXACT_CALLS = 8;

    /** A call on {@code this}, with the method whose code has it. */
    record LockedCall(Executable place, Method target, List<Value> arguments) {}

    private record Call(Executable code, List<Value> arguments) {
        Call or(List<Value> others) {
            return new Call(
                    code,
                    IntStream.range(0, others.size())
                            .mapToObj(i -> others.get(i).or(arguments.get(i)))
                            .toList());
        }
    }

    private record Slot(String object, String field) {}

    /** What the traces of one bean have learnt. */
    static final class Findings {
        /** The bean's final fields that hold {@code this}. A constructor's trace adds to them. */
        private final Set<String> fieldsWithThis = new HashSet<>();

        /** The results of calls that lead to no locked method, which no later trace needs to follow again. */
        private final Map<Call, Value> harmless = new HashMap<>();
    }

    private final Class<?> bean;
    private final ClassFiles files;
    private final Findings findings;
    private final Set<LockedCall> lockedCalls = new HashSet<>();
    private final List<String> carriers = new ArrayList<>(List.of(THIS));
    private final Map<Slot, Value> fields = new HashMap<>();
    private final Map<Call, Value> results = new HashMap<>();
    private final Map<Executable, Deque<Call>> calls = new HashMap<>();
    private final Deque<Call> stack = new ArrayDeque<>();

    /** Spellings matter only from an entry that holds a lock. */
    private boolean spells;

    Trace(Class<?> bean, ClassFiles files, Findings findings) {
        this.bean = bean;
        this.files = files;
        this.findings = findings;
    }

    /** Goes round until the fields stay as they are, since a method may have read one before another value came. */
    void from(Executable entry, List<Value> parameters) {
        spells = entry instanceof Method method && SelfCalls.isLocked(method);
        Map<Slot, Value> before;
        do {
            before = Map.copyOf(fields);
            results.clear();
            calls.clear();
            follow(
                    entry,
                    Stream.concat(Stream.of(Value.object(THIS)), parameters.stream())
                            .toList());
            followCarriers();
        } while (!before.equals(fields));
        if (entry instanceof Method && lockedCalls.isEmpty() && fields.isEmpty()) {
            findings.harmless.putAll(results);
        }
    }

    private void followCarriers() {
        for (int i = 1; i < carriers.size(); i++) {
            String carrier = carriers.get(i);
            for (Method method : ClassFiles.methodsOf(typeOf(carrier))) {
                if (!calls.containsKey(method) && !Modifier.isPrivate(method.getModifiers())) {
                    follow(method, List.of(Value.object(carrier)));
                }
            }
        }
    }

    Set<LockedCall> lockedCalls() {
        return lockedCalls;
    }

    Set<Executable> reached() {
        return calls.keySet();
    }

    private Class<?> typeOf(String object) {
        return object.equals(THIS) ? bean : files.load(object).orElseThrow();
    }

    private boolean carries(Value value) {
        return value.objects().stream().anyMatch(carriers::contains);
    }

    private Value follow(Executable code, List<Value> given) {
        List<Value> arguments = Stream.concat(given.stream(), Stream.generate(() -> Value.UNKNOWN))
                .limit(code.getParameterCount() + (Modifier.isStatic(code.getModifiers()) ? 0 : 1))
                .map(argument -> spells ? argument : new Value(argument.objects(), null))
                .toList();
        Deque<Call> earlier = calls.computeIfAbsent(code, unused -> new ArrayDeque<>());
        // A recursive call, or one too many, forgets the spellings that change.
        Call call = stack.stream()
                .filter(outer -> outer.code().equals(code))
                .findFirst()
                .or(() -> earlier.size() < EXACT_CALLS ? Optional.empty() : Optional.of(earlier.getLast()))
                .map(other -> other.or(arguments))
                .orElseGet(() -> new Call(code, arguments));
        Value known = findings.harmless.containsKey(call)
                ? findings.harmless.get(call)
                : results.putIfAbsent(call, Value.UNKNOWN);
        if (known != null) {
            return known;
        }
        earlier.add(call);
        stack.push(call);
        Value result =
                files.body(code).map(body -> body.run(call.arguments(), this)).orElse(Value.UNKNOWN);
        stack.pop();
        results.put(call, result);
        return result;
    }

    @Override
    public Value create(String type) {
        return files.load(type).isPresent() ? Value.object(type) : Value.UNKNOWN;
    }

    @Override
    public Value get(Value owner, String field) {
        if (owner.spelling() != null) {
            return Value.spelled(Spelling.member(owner.spelling(), field));
        }
        return owner.objects().stream()
                .map(object -> object.equals(THIS) && findings.fieldsWithThis.contains(field)
                        ? Value.object(THIS)
                        : fields.getOrDefault(new Slot(object, field), Value.UNKNOWN))
                .reduce(Value::or)
                .orElse(Value.UNKNOWN);
    }

    /** A field of the bean that is not final may get the proxy later. */
    @Override
    public void put(Value owner, String field, Value value) {
        for (String object : owner.objects()) {
            if (!object.equals(THIS)) {
                fields.merge(new Slot(object, field), value, Value::or);
                if (carries(value) && !carriers.contains(object)) {
                    carriers.add(object);
                }
            } else if (value.objects().contains(THIS)) {
                Field declared = ReflectionUtils.findField(bean, field);
                if (declared != null && Modifier.isFinal(declared.getModifiers())) {
                    findings.fieldsWithThis.add(field);
                }
            }
        }
    }

    @Override
    public Value call(int opcode, String owner, String name, String descriptor, List<Value> arguments) {
        String called = owner + "." + name + descriptor;
        if (SAME_TEXT.matcher(called).matches()) {
            return arguments.isEmpty() ? Value.UNKNOWN : arguments.get(0);
        } else if (GIVES_ELEMENT.matcher(called).matches()) {
            return arguments.isEmpty() ? Value.UNKNOWN : arguments.get(0).element();
        } else if (arguments.stream().noneMatch(this::carries)) {
            String subject = opcode != Opcodes.INVOKESTATIC && descriptor.startsWith("()") && !arguments.isEmpty()
                    ? arguments.get(0).spelling()
                    : null;
            return Value.spelled(subject == null ? null : Spelling.member(subject, name));
        }
        Optional<Executable> named = files.load(owner).flatMap(type -> files.resolve(type, name + descriptor));
        boolean virtual = (opcode == Opcodes.INVOKEVIRTUAL || opcode == Opcodes.INVOKEINTERFACE)
                && named.filter(code -> Modifier.isPrivate(code.getModifiers())).isEmpty();
        if (!virtual) {
            return named.map(code -> enter(code, opcode, arguments)).orElse(Value.UNKNOWN);
        }
        Value result = null;
        for (String receiver : arguments.get(0).objects()) {
            List<Value> onReceiver = new ArrayList<>(arguments);
            onReceiver.set(0, Value.object(receiver));
            Value returned = files.resolve(typeOf(receiver), name + descriptor)
                    .map(code -> enter(code, opcode, onReceiver))
                    .orElse(Value.UNKNOWN);
            result = result == null ? returned : result.or(returned);
        }
        return result == null ? Value.UNKNOWN : result;
    }

    /** A locked override's call of {@code super} is part of the same call, so only the override's lock counts. */
    private Value enter(Executable code, int opcode, List<Value> arguments) {
        if (code instanceof Method method && arguments.get(0).objects().contains(THIS) && SelfCalls.isLocked(method)) {
            Executable place = stack.stream()
                    .map(Call::code)
                    .filter(caller -> !(caller instanceof Method each && each.isBridge()))
                    .findFirst()
                    .orElseThrow();
            boolean ownSuper = opcode == Opcodes.INVOKESPECIAL
                    && place instanceof Method override
                    && override.getName().equals(method.getName())
                    && SelfCalls.isLocked(override)
                    && !ClassFiles.methodsOf(bean).contains(method);
            if (!ownSuper) {
                lockedCalls.add(new LockedCall(place, method, List.copyOf(arguments.subList(1, arguments.size()))));
                return Value.UNKNOWN;
            }
        }
        return follow(code, arguments);
    }

    @Override
    public Value callDynamic(Handle bootstrap, List<Object> constants, List<Value> arguments) {
        if (bootstrap.getOwner().equals("java/lang/invoke/LambdaMetafactory")
                && constants.get(1) instanceof Handle body
                && body.getTag() != Opcodes.H_NEWINVOKESPECIAL) {
            int opcode = switch (body.getTag()) {
                case Opcodes.H_INVOKESTATIC -> Opcodes.INVOKESTATIC;
                case Opcodes.H_INVOKESPECIAL -> Opcodes.INVOKESPECIAL;
                default -> Opcodes.INVOKEVIRTUAL;
            };
            var unused = call(opcode, body.getOwner(), body.getName(), body.getDesc(), arguments);
        } else if (bootstrap.getName().equals("makeConcatWithConstants")
                && arguments.stream().allMatch(argument -> argument.spelling() != null)) {
            Iterator<Value> parts = arguments.iterator();
            StringBuilder joined = new StringBuilder();
            for (char each : constants.get(0).toString().toCharArray()) {
                joined.append(each == '\u0001' ? parts.next().spelling() : String.valueOf(each));
            }
            return Value.spelled(joined.toString());
        }
        return Value.UNKNOWN;
    }
}
