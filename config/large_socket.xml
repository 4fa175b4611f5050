<?xml version="1.0" encoding="UTF-8"?>
<!-- For a node whose camera keeps Fast DDS's defaults. A publisher's 512 kB of shared memory overflows with every image,
     so the node offers only UDP, where the buffer is its own. Linux caps that at net.core.rmem_max. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>udp</transport_id>
        <type>UDPv4</type>
        <receiveBufferSize>4194304</receiveBufferSize>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="large_socket" is_default_profile="true">
      <rtps>
        <useBuiltinTransports>false</useBuiltinTransports>
        <userTransports>
          <transport_id>udp</transport_id>
        </userTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
