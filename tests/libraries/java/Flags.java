import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** The flags that every stock program takes. Durations are in decimal seconds. */
record Flags(
    String identity,
    Duration leaseDuration,
    Duration renewDeadline,
    Duration retryPeriod,
    Duration requestTimeout,
    boolean release,
    OnLoss onLoss,
    Duration workStartTime,
    Duration workStopTime) {

  enum OnLoss {
    EXIT,
    REJOIN,
    IDLE
  }

  /** Throws IllegalArgumentException for a flag or a value that it does not know. */
  static Flags parse(String[] arguments) {
    Map<String, String> given = new HashMap<>();
    for (String argument : arguments) {
      String[] parts = argument.split("=", 2);
      if (parts.length != 2) {
        throw new IllegalArgumentException("write --NAME=VALUE, not " + argument);
      }
      given.put(parts[0], parts[1]);
    }
    Flags flags =
        new Flags(
            take(given, "--identity", ""),
            seconds(take(given, "--lease_duration", "15")),
            seconds(take(given, "--renew_deadline", "10")),
            seconds(take(given, "--retry_period", "2")),
            seconds(take(given, "--request_timeout", "0")),
            truth(take(given, "--release", "false")),
            OnLoss.valueOf(take(given, "--on_loss", "EXIT")),
            seconds(take(given, "--work_start_time", "0")),
            seconds(take(given, "--work_stop_time", "0")));
    if (!given.isEmpty()) {
      throw new IllegalArgumentException("unknown flags: " + given.keySet());
    }
    if (flags.identity().isEmpty()) {
      throw new IllegalArgumentException("--identity is needed");
    }
    return flags;
  }

  private static String take(Map<String, String> given, String name, String fallback) {
    String value = given.remove(name);
    return value == null ? fallback : value;
  }

  private static Duration seconds(String text) {
    return Duration.ofNanos(Math.round(Double.parseDouble(text) * 1e9));
  }

  private static boolean truth(String text) {
    if (!text.equals("true") && !text.equals("false")) {
      throw new IllegalArgumentException("write true or false, not " + text);
    }
    return text.equals("true");
  }
}
