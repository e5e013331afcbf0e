import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Forbids a setting, as managed clusters do, for the topics that have "-managed" in their names. */
public final class ManagedTopics implements CreateTopicPolicy {
  @Override
  public void validate(RequestMetadata request) {
    if (request.topic().contains("-managed") && request.configs().containsKey("segment.bytes")) {
      throw new PolicyViolationException("segment.bytes cannot be set");
    }
  }

  @Override
  public void configure(Map<String, ?> settings) {}

  @Override
  public void close() {}
}
