<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd"
         child.project.url.inherit.append.path="false">
  <modelVersion>4.0.0</modelVersion>

  <!-- The root pom inherits from this one. The other way round, the versions that the root pom manages, such as JUnit's,
       would reach every project that imports the BOM. -->
  <groupId>dev.lapse</groupId>
  <artifactId>lapse-bom</artifactId>
  <version>0.3.0</version>
  <packaging>pom</packaging>

  <name>Lapse BOM</name>
  <description>Keeps all of Lapse's libraries at one version.</description>
  <url>${release.url}</url>

  <!-- The owner fills these in before the first release. They are published, so they must stand here, not in -D options. -->
  <properties>
    <release.url/>
    <release.git/>
    <release.developer.id/>
    <release.developer.name/>
    <release.developer.email/>
  </properties>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <developers>
    <developer>
      <id>${release.developer.id}</id>
      <name>${release.developer.name}</name>
      <email>${release.developer.email}</email>
    </developer>
  </developers>

  <scm child.scm.url.inherit.append.path="false" child.scm.connection.inherit.append.path="false"
       child.scm.developerConnection.inherit.append.path="false">
    <url>${release.url}</url>
    <connection>scm:git:${release.git}</connection>
    <developerConnection>scm:git:${release.git}</developerConnection>
  </scm>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.lapse</groupId>
        <artifactId>lapse-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.lapse</groupId>
        <artifactId>lapse-guava</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.lapse</groupId>
        <artifactId>lapse-jcache</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.lapse</groupId>
        <artifactId>lapse-kernel-clock</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.lapse</groupId>
        <artifactId>lapse-micrometer</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.lapse</groupId>
        <artifactId>lapse-redis</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.lapse</groupId>
        <artifactId>lapse-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <!-- The plugins that also run on this module. Importing a BOM does not import its plugins. -->
  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-site-plugin</artifactId>
          <version>3.22.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-enforcer-plugin</artifactId>
          <version>3.7.0</version>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <!-- Signs the libraries and bundles them for Maven Central. docs/development.md has the steps. -->
    <profile>
      <id>release</id>
      <properties>
        <release.skipUpload>true</release.skipUpload>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-enforcer-plugin</artifactId>
            <executions>
              <execution>
                <id>release</id>
                <goals>
                  <goal>enforce</goal>
                </goals>
                <configuration>
                  <rules>
                    <requireJavaVersion>
                      <version>[22,)</version>
                      <message>Release on JDK 22 or later. An older one leaves out lapse-kernel-clock, which the BOM lists.</message>
                    </requireJavaVersion>
                    <requireProperty>
                      <property>librariesOnly</property>
                      <message>Release with -DlibrariesOnly, so that no program or test is published.</message>
                    </requireProperty>
                    <requireReleaseVersion/>
                    <requireReleaseDeps/>
                    <requireProperty>
                      <property>project.properties(release.url)</property>
                      <regex>.+</regex>
                      <regexMessage>Set release.url in bom/pom.xml.</regexMessage>
                    </requireProperty>
                    <requireProperty>
                      <property>project.properties(release.git)</property>
                      <regex>.+</regex>
                      <regexMessage>Set release.git in bom/pom.xml.</regexMessage>
                    </requireProperty>
                    <requireProperty>
                      <property>project.properties(release.developer.id)</property>
                      <regex>.+</regex>
                      <regexMessage>Set release.developer.id in bom/pom.xml.</regexMessage>
                    </requireProperty>
                    <requireProperty>
                      <property>project.properties(release.developer.name)</property>
                      <regex>.+</regex>
                      <regexMessage>Set release.developer.name in bom/pom.xml.</regexMessage>
                    </requireProperty>
                    <requireProperty>
                      <property>project.properties(release.developer.email)</property>
                      <regex>.+</regex>
                      <regexMessage>Set release.developer.email in bom/pom.xml.</regexMessage>
                    </requireProperty>
                  </rules>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-gpg-plugin</artifactId>
            <version>3.2.8</version>
            <executions>
              <execution>
                <goals>
                  <goal>sign</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <groupId>org.sonatype.central</groupId>
            <artifactId>central-publishing-maven-plugin</artifactId>
            <version>0.12.0</version>
            <extensions>true</extensions>
            <configuration>
              <skipUpload>${release.skipUpload}</skipUpload>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
